#!/usr/bin/env bash
# Makes the Debian package of this build, and runs what it holds.
. "$(dirname "$0")/common.sh"

cpack --config "$BUILD/CPackConfig.cmake" -B .
deb=$(ls satlin_*.deb)
for package in libc6 libgmp10 libz3; do prints $package dpkg-deb --field "$deb" Depends; done
for package in verilator libsystemc-dev yosys openocd graphviz libgmp-dev; do
    prints $package dpkg-deb --field "$deb" Recommends
done

# The tests need all of those tools but the one that flashes real microcontrollers.
for package in $(dpkg-deb --field "$deb" Recommends | tr -d ,); do
    [[ $package == openocd ]] || grep -qwF -- "$package" "$CHECKOUT/scripts/packages.txt" ||
        fail "scripts/packages.txt lacks $package"
done

dpkg-deb --extract "$deb" root
prints 'find_package' cat root/usr/share/doc/satlin/docs/install.md
check_command "$scratch/root/usr"
