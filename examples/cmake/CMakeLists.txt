# A project that uses satlin. It can be copied anywhere:
#   cmake -B build                                # satlin is installed
#   cmake -B build -DSATLIN_GIT=URL               # or is fetched
#   cmake -B build -DSATLIN_CHECKOUT=FOLDER       # or is on the disk
#   cmake --build build && build/in_c 110
cmake_minimum_required(VERSION 3.22)
project(delay LANGUAGES C CXX)

if(SATLIN_GIT)
  include(FetchContent)
  FetchContent_Declare(satlin GIT_REPOSITORY ${SATLIN_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(satlin)
elseif(SATLIN_CHECKOUT)
  add_subdirectory(${SATLIN_CHECKOUT} _deps/satlin-build)
else()
  find_package(satlin 0.3 REQUIRED)
endif()

# Each program sends the bits in its argument through delay.net, and prints what comes out.
satlin_add_c_library(delay_c SOURCE delay.net NAME delay)
add_executable(in_c in_c.c)
target_link_libraries(in_c PRIVATE delay_c)

satlin_add_verilated_library(delay_rtl SOURCE delay.net NAME delay TRACE)
add_executable(in_verilator in_verilator.cpp)
target_link_libraries(in_verilator PRIVATE delay_rtl)

add_executable(in_library in_library.cpp)
target_link_libraries(in_library PRIVATE satlin::satlin satlin::sim)
