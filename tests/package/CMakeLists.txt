# A program that links the library needs this build's flags, if they ask for sanitizers.
set(environment CHECKOUT=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} ${shared_cache}
                "LDFLAGS=$ENV{LDFLAGS} ${CMAKE_CXX_FLAGS_RELEASE}")
foreach(name deb fetched installed)
  add_test(NAME "The package works: ${name}" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh)
  set_tests_properties("The package works: ${name}" PROPERTIES ENVIRONMENT "${environment}"
                       LABELS package TIMEOUT 3000)
endforeach()
# It is the longest of all tests, so it starts first.
set_tests_properties("The package works: fetched" PROPERTIES COST 1000)
# Both write the build's install_manifest.txt.
set_tests_properties("The package works: deb" "The package works: installed" PROPERTIES
                     RESOURCE_LOCK manifest)
