#!/usr/bin/env bash
# Installs this build, moves it, and uses it through find_package.
. "$(dirname "$0")/common.sh"

cmake --install "$BUILD" --prefix first >/dev/null
mv first prefix
# A checkout at /satlin must not be mistaken for the end of a path in the package.
! grep -rP "(-I|(?<![\w}]))\Q$CHECKOUT\E" prefix/include prefix/lib*/cmake ||
    fail "the package names the checkout"
export CMAKE_PREFIX_PATH=$scratch/prefix CMAKE_GENERATOR=Ninja
examples=$scratch/prefix/share/doc/satlin/examples

cp -r "$examples/cmake" user
cmake -S user -B user/build
check_example user

# Every installed header must find what it includes.
(cd prefix/include && find satlin -name '*.hpp' -printf '#include <%p>\n') >all.cpp
c++ -std=c++20 -M -I prefix/include all.cpp >/dev/null

# The command alone needs none of the libraries, and its functions take paths with spaces.
mkdir 'a project'
cp "$examples"/systemc/{stack.net,testbench.cpp} "$examples/lowpass.sos" 'a project'
cd 'a project'
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES C CXX)
find_package(satlin REQUIRED COMPONENTS ${PARTS})
satlin_add_verilated_library(stack SOURCE stack.net SYSTEMC OPTIONS --cells 8)
add_executable(testbench testbench.cpp)
target_link_libraries(testbench PRIVATE stack)
satlin_add_verilated_library(folded SOURCE stack.net CORE OPTIONS --cells 8 --lanes 1)
satlin_add_c_library(low-pass SOURCE lowpass.sos OPTIONS --error 2^-12)
satlin_add_c_library(keyword SOURCE stack.net NAME int OPTIONS --cells 8)
END
refuses 'sudo apt' cmake -B build -DPARTS=sim -DCMAKE_DISABLE_FIND_PACKAGE_asmjit=ON
cmake -B build -DPARTS=command
build build --target testbench folded low-pass
prints 'full, pushed = ' build/testbench
prints i_in_valid cat build/folded.satlin/Vfolded_core.h
prints low_pass_feed cat build/low-pass.satlin/low_pass_model.h
refuses 'is a keyword' build build --target keyword
echo 'not a number' >>lowpass.sos
refuses 'lowpass.sos:' build build --target low-pass
