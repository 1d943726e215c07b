#!/usr/bin/env bash
# Builds satlin inside another project, through FetchContent and add_subdirectory, and then installs
# it and deletes its sources. The project sets no build type, so that nothing is optimised.
. "$(dirname "$0")/common.sh"

mkdir origin
cp -r "$CHECKOUT"/{CMakeLists.txt,*.md,LICENSE} origin
cp -r "$CHECKOUT"/{boards,cli,cmake,docs,examples,firmware,hostlib,rtl,scripts,sim,verifier} origin
export GIT_CONFIG_GLOBAL=/dev/null CMAKE_GENERATOR=Ninja
git -C origin init --quiet --initial-branch=main
git -C origin add .
git -C origin -c user.name=test -c user.email=test@example.org commit --quiet --message=test

prints 'tests are left out' cmake -S origin -B alone -DCMAKE_DISABLE_FIND_PACKAGE_Catch2=ON

cp -r origin/examples/cmake user
cmake -S user -B user/build -DSATLIN_GIT="file://$scratch/origin" -DSATLIN_INSTALL=ON
check_example user

# The same sources and objects again, so that the library is compiled only once.
cp origin/examples/cmake/delay.net user
cmake -S user -B user/build -DSATLIN_GIT= -DSATLIN_CHECKOUT="$scratch/user/build/_deps/satlin-src"
check_example user

cmake --install user/build --prefix prefix >/dev/null
rm -rf origin user
check_command "$scratch/prefix"
