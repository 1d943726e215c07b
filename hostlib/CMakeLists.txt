find_package(PkgConfig REQUIRED)
pkg_check_modules(GMP REQUIRED IMPORTED_TARGET GLOBAL gmpxx)
pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET GLOBAL nettle)
pkg_check_modules(SERIALPORT REQUIRED IMPORTED_TARGET GLOBAL libserialport)
pkg_check_modules(Z3 REQUIRED IMPORTED_TARGET GLOBAL z3)
find_package(asmjit REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
find_package(utf8cpp REQUIRED)
find_package(yaml-cpp REQUIRED)
find_path(HIGHWAY_HEADERS hwy/highway.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(ONNX_LIBRARY onnx_proto REQUIRED)
find_library(PROTOBUF_LIBRARY protobuf REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(satlin ${sources})
satlin_group_by_folder(satlin)
add_library(satlin::satlin ALIAS satlin)
target_compile_features(satlin PUBLIC cxx_std_20)
target_include_directories(satlin PUBLIC include ${PROJECT_SOURCE_DIR}/firmware PRIVATE src)
target_link_libraries(satlin
  PUBLIC PkgConfig::GMP fmt::fmt
  PRIVATE asmjit::asmjit Eigen3::Eigen nlohmann_json::nlohmann_json pugixml::pugixml
          PkgConfig::NETTLE PkgConfig::SERIALPORT
          PkgConfig::Z3 Threads::Threads utf8cpp yaml-cpp ${CSV_LIBRARY}
          ${ONNX_LIBRARY} ${PROTOBUF_LIBRARY})

# Unoptimised, Eigen and these inner loops are many times slower.
set(numeric_sources affine ellipsoid lyapunov majorant ranges tube twins)
list(TRANSFORM numeric_sources REPLACE ".+" "src/precision/error/\\0.cpp")
if(NOT CMAKE_UNITY_BUILD)
  list(APPEND numeric_sources src/model/backward.cpp)
set_source_files_properties(${numeric_sources} PROPERTIES COMPILE_OPTIONS -O2)
endif()

# The vector kernels include themselves once for each instruction set.
target_include_directories(satlin SYSTEM PRIVATE ${HIGHWAY_HEADERS})
set_source_files_properties(src/engine/host/dense/kernels.cpp PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O2)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
satlin_embed(satlin boards firmware hostlib/src/page/web rtl sim/harness)
