cmake_minimum_required(VERSION 3.22)
project(satlin VERSION 0.1.0 LANGUAGES C CXX)

option(SATLIN_TESTS "Build the tests, and offer the target `benchmarks`" ${PROJECT_IS_TOP_LEVEL})
option(SATLIN_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${SATLIN_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 sees overlaps that are not there in std::string's operators, and it takes each file of a
  # unity build for a header.
  add_compile_options(-Wshadow=local -Wno-restrict $<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()

include(cmake/unity.cmake)
add_subdirectory(hostlib)
add_subdirectory(sim)
add_subdirectory(cli)
if(SATLIN_TESTS)
  enable_testing()
  add_subdirectory(firmware)
  add_subdirectory(tests)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
