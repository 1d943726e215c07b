# These are only headers. The libraries to link are in cmake/dependencies.cmake.
find_package(Eigen3 REQUIRED)
find_package(utf8cpp REQUIRED)
find_path(HIGHWAY_HEADERS hwy/highway.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX /src/driver/[^/]*$)
add_library(satlin STATIC ${sources})
satlin_group_by_folder(satlin)
set_target_properties(satlin PROPERTIES EXPORT_NAME stages)
target_compile_features(satlin PUBLIC cxx_std_20)
target_include_directories(satlin PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${CMAKE_CURRENT_SOURCE_DIR}/src>")
target_link_libraries(satlin
  PUBLIC ${satlin_public_libraries}
  PRIVATE ${satlin_private_libraries}
          "$<BUILD_INTERFACE:Eigen3::Eigen;$<IF:$<TARGET_EXISTS:utf8cpp>,utf8cpp,utf8cpp::utf8cpp>>")

# Unoptimised, Eigen and these inner loops are many times slower.
set(numeric_sources affine balls doubling ellipsoid lyapunov majorant propagation ranges tube twins)
list(TRANSFORM numeric_sources REPLACE ".+" "src/analysis/error/\\0.cpp")
if(NOT CMAKE_UNITY_BUILD)
  list(APPEND numeric_sources src/analysis/model/backward.cpp)
  set_source_files_properties(${numeric_sources} PROPERTIES COMPILE_OPTIONS -O2)
endif()

# The vector kernels include themselves once for each instruction set.
target_include_directories(satlin SYSTEM PRIVATE ${HIGHWAY_HEADERS})
set_source_files_properties(src/backend/host/dense/kernels.cpp PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O2)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
satlin_embed(satlin boards firmware hostlib/src/report/web rtl sim/harness)

file(GLOB sources CONFIGURE_DEPENDS src/driver/*.cpp)
add_library(satlin_driver STATIC ${sources})
satlin_group_by_folder(satlin_driver)
add_library(satlin::satlin ALIAS satlin_driver)
set_target_properties(satlin_driver PROPERTIES EXPORT_NAME satlin)
target_link_libraries(satlin_driver PUBLIC satlin_sim)
