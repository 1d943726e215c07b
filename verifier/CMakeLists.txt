# The verifier uses nothing of the library's. The library holds a copy of it, to check what it writes.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX main.cpp)
add_library(satlin_verifier OBJECT ${sources})
set_target_properties(satlin_verifier PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(satlin_verifier PRIVATE -O2 -fno-semantic-interposition)
target_link_libraries(satlin_verifier PUBLIC PkgConfig::satlin_gmpxx nlohmann_json::nlohmann_json)

add_executable(satlin-verify main.cpp)
target_link_libraries(satlin-verify PRIVATE satlin_verifier)
