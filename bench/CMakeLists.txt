set(CMAKE_UNITY_BUILD OFF)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(satlin_bench_support ${support})
target_include_directories(satlin_bench_support PUBLIC . ${PROJECT_SOURCE_DIR}/sim)
target_link_libraries(satlin_bench_support PUBLIC satlin_test_support)

# Each file is a program that prints its own figures.
add_custom_target(benchmarks)
file(GLOB programs CONFIGURE_DEPENDS *.cpp)
foreach(program IN LISTS programs)
  get_filename_component(name ${program} NAME_WE)
  add_executable(bench_${name} ${program})
  target_link_libraries(bench_${name} PRIVATE satlin_bench_support)
  add_dependencies(benchmarks bench_${name})
endforeach()

set(SATLIN_ONNXRUNTIME "" CACHE PATH "Where ONNX Runtime is installed, for bench_models alone")
if(SATLIN_ONNXRUNTIME)
  target_compile_definitions(bench_models PRIVATE SATLIN_ONNXRUNTIME ONNX_ML ONNX_NAMESPACE=onnx)
  target_include_directories(bench_models SYSTEM PRIVATE
                             ${SATLIN_ONNXRUNTIME}/include/onnxruntime/core/session)
  target_link_libraries(bench_models PRIVATE ${SATLIN_ONNXRUNTIME}/lib/libonnxruntime.so)
  # It may bring a newer C++ library than the compiler's, which is found beside it at run time.
  target_link_options(bench_models PRIVATE LINKER:--allow-shlib-undefined)
endif()
