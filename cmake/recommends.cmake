# CPack runs this. The package recommends what a user of the library needs, and every tool that
# `satlin doctor` looks for.
execute_process(COMMAND ${CPACK_SATLIN_COMMAND} doctor --json OUTPUT_VARIABLE survey)
string(JSON count LENGTH "${survey}" tools)
math(EXPR last "${count} - 1")
separate_arguments(packages UNIX_COMMAND "${CPACK_SATLIN_LIBRARY_PACKAGES}")
foreach(index RANGE ${last})
  string(JSON package GET "${survey}" tools ${index} package)
  list(APPEND packages ${package})
endforeach()
list(REMOVE_DUPLICATES packages)
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
