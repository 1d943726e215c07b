# The tests need Debian's NumPy and PyTorch, so its interpreter goes before any other on the PATH.
if(SATLIN_TESTS AND NOT DEFINED Python_EXECUTABLE AND EXISTS /usr/bin/python3)
  set(Python_EXECUTABLE /usr/bin/python3)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_path(PYBIND11_HEADERS pybind11/pybind11.h REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/satlin)
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
Python_add_library(satlin_python MODULE WITH_SOABI ${sources})
satlin_group_by_folder(satlin_python)
set_target_properties(satlin_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                      CXX_VISIBILITY_PRESET hidden)
target_include_directories(satlin_python SYSTEM PRIVATE ${PYBIND11_HEADERS})
target_compile_definitions(satlin_python PRIVATE SATLIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(satlin_python PRIVATE satlin_commands satlin::satlin satlin_private)
target_link_options(satlin_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--wrap=stderr)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/satlin
     satlin/*.py satlin/*.pyi satlin/py.typed)
foreach(file IN LISTS files)
  add_custom_command(OUTPUT ${package}/${file} DEPENDS satlin/${file} COMMAND ${CMAKE_COMMAND} -E copy
                     ${CMAKE_CURRENT_SOURCE_DIR}/satlin/${file} ${package}/${file})
  target_sources(satlin_python PRIVATE ${package}/${file})
endforeach()

if(SATLIN_TESTS)
  enable_testing()
  file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tests tests/test_*.py)
  foreach(test IN LISTS tests)
    add_test(NAME "Python: ${test}" COMMAND Python::Interpreter -B -m pytest -q -p no:cacheprovider
             ${CMAKE_CURRENT_SOURCE_DIR}/tests/${test})
    set_tests_properties("Python: ${test}" PROPERTIES LABELS python ENVIRONMENT
      "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR};SATLIN_CACHE=${PROJECT_BINARY_DIR}/cache;OMP_NUM_THREADS=1")
  endforeach()
endif()
