# satlin emit examples/systemc/stack.net --to verilog --cells 8 -o /tmp/stack
# cmake -S examples/systemc -B /tmp/stack/build -DARRAY_DIR=/tmp/stack
# cmake --build /tmp/stack/build && /tmp/stack/build/testbench
cmake_minimum_required(VERSION 3.22)
project(stack_testbench LANGUAGES CXX)

set(ARRAY_DIR "" CACHE PATH "The folder that satlin emit wrote")
include(${ARRAY_DIR}/stack_array.cmake)

add_executable(testbench testbench.cpp)
target_link_libraries(testbench PRIVATE stack_array)
