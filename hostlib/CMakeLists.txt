# These are only headers. The libraries to link are in cmake/dependencies.cmake.
find_package(Eigen3 REQUIRED)
find_package(utf8cpp REQUIRED)
find_path(HIGHWAY_HEADERS hwy/highway.h REQUIRED)

# The headers that are not installed, for the library's own parts, the command and the tests.
add_library(satlin_private INTERFACE)
target_include_directories(satlin_private INTERFACE src ${PROJECT_SOURCE_DIR})

# A build that only checks syntax must still write its precompiled headers.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND CMAKE_CXX_COMPILE_OPTIONS_CREATE_PCH -fno-syntax-only)
endif()

# satlin_add_part(NAME FOLDER... [EXCLUDE regex] [USES target...]) makes satlin::NAME of the sources
# under the folders. It links satlin_NAME_libraries.
function(satlin_add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" EXCLUDE USES)
  list(TRANSFORM part_UNPARSED_ARGUMENTS REPLACE ".+" "\\0/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  if(part_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${part_EXCLUDE})
  endif()
  add_library(satlin_${name} STATIC ${sources})
  satlin_group_by_folder(satlin_${name})
  add_library(satlin::${name} ALIAS satlin_${name})
  # Position-independent, so that it can go into a shared library or a Python module.
  set_target_properties(satlin_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_compile_options(satlin_${name} PRIVATE -fno-semantic-interposition)
  if(NOT CMAKE_UNITY_BUILD)
    # Nearly every file includes these, and reading them is much of its time.
    target_precompile_headers(satlin_${name} PRIVATE <gmpxx.h> <fmt/core.h> <algorithm> <filesystem>
                              <functional> <map> <memory> <optional> <span> <string> <vector>)
  endif()
  target_link_libraries(satlin_${name} PUBLIC ${part_USES}
                        PRIVATE ${satlin_${name}_libraries} $<BUILD_INTERFACE:satlin_private>)
endfunction()

satlin_add_part(core src/support src/ir src/frontend src/analysis src/backend src/run
                EXCLUDE /frontend/onnx/[^/]*$ USES ${satlin_public_libraries})
satlin_add_part(onnx src/frontend/onnx USES satlin_core)
satlin_add_part(verify src/verify USES satlin_core)
target_sources(satlin_verify PRIVATE $<TARGET_OBJECTS:satlin_verifier>)
satlin_add_part(theory src/theory USES satlin_verify)
satlin_add_part(target src/target USES satlin_core)
satlin_add_part(report src/report USES satlin_target satlin_theory)
satlin_add_part(satlin src/driver USES satlin_onnx satlin_report satlin_simulators)
set_target_properties(satlin_satlin PROPERTIES OUTPUT_NAME satlin)

target_compile_features(satlin_core PUBLIC cxx_std_20)
target_include_directories(satlin_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(satlin_core PRIVATE
  "$<BUILD_INTERFACE:Eigen3::Eigen;$<IF:$<TARGET_EXISTS:utf8cpp>,utf8cpp,utf8cpp::utf8cpp>>")
target_link_libraries(satlin_verify PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)

# Unoptimised, Eigen and these inner loops are many times slower.
set(numeric_sources affine balls doubling ellipsoid lyapunov majorant propagation ranges tube twins)
list(TRANSFORM numeric_sources REPLACE ".+" "src/analysis/error/\\0.cpp")
if(NOT CMAKE_UNITY_BUILD)
  list(APPEND numeric_sources src/analysis/model/backward.cpp)
  set_source_files_properties(${numeric_sources} PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
endif()

# The vector kernels include themselves once for each instruction set.
target_include_directories(satlin_core SYSTEM PRIVATE ${HIGHWAY_HEADERS})
set_source_files_properties(src/backend/host/dense/kernels.cpp PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O2)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
satlin_embed(satlin_core boards firmware hostlib/src/report/web rtl sim/harness)
