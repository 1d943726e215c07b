find_program(PYTHON python3 REQUIRED)
set(runner ${PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/run_commands.py $<TARGET_FILE:satlin_cli>)

function(add_manual_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT ${shared_cache} LABELS manual)
endfunction()

file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/README.md
     ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/examples/README.md)
foreach(page IN LISTS pages)
  add_manual_test("The commands in ${page} work" ${runner} ${page})
endforeach()
add_manual_test("The examples in the help work" ${runner})
add_manual_test("Wrong commands in a page are caught"
                ${PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/planted_faults.py $<TARGET_FILE:satlin_cli>)
add_manual_test("The manual's links and its C++ reference are right"
                ${PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/references.py)
