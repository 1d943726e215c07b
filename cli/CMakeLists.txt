find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# The Python module takes its keywords from the same declarations.
add_library(satlin_commands OBJECT ${sources})
satlin_group_by_folder(satlin_commands)
set_target_properties(satlin_commands PROPERTIES POSITION_INDEPENDENT_CODE ON)
# Nothing here is worth the time that optimising it would add to the build.
target_compile_options(satlin_commands PRIVATE -Og)
target_compile_definitions(satlin_commands PRIVATE SATLIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(satlin_commands PRIVATE satlin::satlin satlin_private CLI11::CLI11)

add_executable(satlin_cli)
add_executable(satlin::command ALIAS satlin_cli)
set_target_properties(satlin_cli PROPERTIES OUTPUT_NAME satlin EXPORT_NAME command)
target_link_libraries(satlin_cli PRIVATE satlin_commands)

# Exact arithmetic allocates all the time, and mimalloc takes up to a quarter off it. The sanitizers
# need their own allocator. The C++ library comes first, since mimalloc's `new` aborts in place of
# throwing when memory runs out.
find_library(SATLIN_MIMALLOC mimalloc)
if(SATLIN_MIMALLOC AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES fsanitize)
  target_link_libraries(satlin_cli PRIVATE stdc++ ${SATLIN_MIMALLOC})
endif()
