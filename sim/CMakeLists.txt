# The files in harness/ are compiled at run time, with each net's RTL, so nothing here links
# Verilator or SystemC.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(satlin_sim STATIC ${sources})
satlin_group_by_folder(satlin_sim)
add_library(satlin::sim ALIAS satlin_sim)
set_target_properties(satlin_sim PROPERTIES EXPORT_NAME sim)
target_include_directories(satlin_sim PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           PRIVATE . ${PROJECT_SOURCE_DIR}/firmware)
target_link_libraries(satlin_sim PUBLIC satlin PRIVATE PkgConfig::satlin_libuv Threads::Threads ${CMAKE_DL_LIBS})
