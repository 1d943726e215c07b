# The files in harness/ are compiled at run time, with each net's RTL, so nothing here links
# Verilator or SystemC.
satlin_add_part(simulators src USES satlin_target)
target_include_directories(satlin_simulators PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           PRIVATE . ${PROJECT_SOURCE_DIR}/firmware)

# The simulators with all the rest.
add_library(satlin_sim INTERFACE)
add_library(satlin::sim ALIAS satlin_sim)
set_target_properties(satlin_sim PROPERTIES EXPORT_NAME sim)
target_link_libraries(satlin_sim INTERFACE satlin_satlin)
