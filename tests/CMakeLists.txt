find_package(Catch2 REQUIRED)
include(Catch)

# The time goes into the library, so optimising the tests would only slow the build.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support EXCLUDE REGEX _test.cpp)
add_library(satlin_test_support STATIC ${support})
satlin_group_by_folder(satlin_test_support)
# Benchmarks link these, and have no Catch2.
set(without_catch compiled_c emitted error_trials mutants paths random_gated random_graph
    random_machine random_net rtl_mutants table)
list(TRANSFORM without_catch REPLACE ".+" "support/\\0.cpp")
set_source_files_properties(${without_catch} PROPERTIES UNITY_GROUP without_catch)
add_library(satlin_catch INTERFACE)
target_include_directories(satlin_catch INTERFACE .)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_include_directories(satlin_catch INTERFACE support/catch2_3)
  target_link_libraries(satlin_catch INTERFACE Catch2::Catch2WithMain)
endif()
target_link_libraries(satlin_catch INTERFACE satlin_private Catch2::Catch2)
target_link_libraries(satlin_test_support PUBLIC satlin::satlin satlin_catch unicorn)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "SATLIN_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";SATLIN_COMMAND=\"${PROJECT_BINARY_DIR}/satlin\"")

file(GLOB sources CONFIGURE_DEPENDS main.cpp */*_test.cpp)
add_executable(satlin_tests ${sources})
satlin_group_by_folder(satlin_tests)
target_link_libraries(satlin_tests PRIVATE satlin_test_support satlin_firmware_host)
target_include_directories(satlin_tests PRIVATE ${PROJECT_SOURCE_DIR}/sim)
add_dependencies(satlin_tests satlin-verify satlin_cli)
set(shared_cache SATLIN_CACHE=${PROJECT_BINARY_DIR}/cache)
catch_discover_tests(satlin_tests PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:"
                     ENVIRONMENT ${shared_cache})

# Those that take seconds, for the sanitizers. They link only the parts that they test, since
# compiling a part with sanitizers takes far longer than these do.
file(GLOB quick CONFIGURE_DEPENDS main.cpp formats/*_test.cpp fuzz/*_test.cpp machine/*_test.cpp
     net/*_test.cpp run/*_test.cpp)
set(quick_support machine_checks paths random_graph random_machine random_net table testing)
list(TRANSFORM quick_support REPLACE ".+" "support/\\0.cpp")
set(vector_reader ../hostlib/src/theory/vector/program.cpp ../hostlib/src/theory/vector/text.cpp)
add_executable(satlin_quick_tests EXCLUDE_FROM_ALL ${quick} ${quick_support} ${vector_reader})
set_target_properties(satlin_quick_tests PROPERTIES UNITY_BUILD_MODE GROUP)
target_link_libraries(satlin_quick_tests PRIVATE satlin_catch satlin::onnx satlin::target)

add_executable(satlin_core_alone package/core_alone.cpp)
target_link_libraries(satlin_core_alone PRIVATE -Wl,--whole-archive $<TARGET_FILE:satlin_core>
                      -Wl,--no-whole-archive satlin::core)
add_test(NAME "The core runs a filter with neither Z3 nor protobuf"
         COMMAND satlin_core_alone ${PROJECT_SOURCE_DIR}/examples/lowpass.sos)

# Any compiler checks the fuzzer's source, and only Clang links it.
add_library(satlin_fuzz_entry OBJECT fuzz/entry.cpp)
target_include_directories(satlin_fuzz_entry PRIVATE .)
target_link_libraries(satlin_fuzz_entry PUBLIC satlin::satlin satlin_private)
add_executable(satlin_fuzz EXCLUDE_FROM_ALL)
target_link_libraries(satlin_fuzz PRIVATE satlin_fuzz_entry)
target_link_options(satlin_fuzz PRIVATE -fsanitize=fuzzer)

add_subdirectory(manual)
if(SATLIN_INSTALL)
  add_subdirectory(package)
endif()
