find_package(Catch2 REQUIRED)
include(Catch)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(satlin_tests ${sources})
target_include_directories(satlin_tests PRIVATE .)
target_link_libraries(satlin_tests PRIVATE satlin satlin_sim Catch2::Catch2)
# The time goes into the library, so optimising the tests would only slow the build.
target_compile_options(satlin_tests PRIVATE -O0)
target_compile_definitions(satlin_tests PRIVATE SATLIN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
catch_discover_tests(satlin_tests PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:"
                     ENVIRONMENT SATLIN_CACHE=${PROJECT_BINARY_DIR}/cache)
