find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(satlin_cli ${sources})
satlin_group_by_folder(satlin_cli)
add_executable(satlin::command ALIAS satlin_cli)
set_target_properties(satlin_cli PROPERTIES OUTPUT_NAME satlin EXPORT_NAME command)
# Nothing here is worth the time that optimising it would add to the build.
target_compile_options(satlin_cli PRIVATE -Og)
target_compile_definitions(satlin_cli PRIVATE SATLIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(satlin_cli PRIVATE satlin::satlin satlin_private CLI11::CLI11)
