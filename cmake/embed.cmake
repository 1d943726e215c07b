# satlin_embed(TARGET FOLDER...) compiles every text file under the folders, which are relative to
# the checkout, into TARGET. support/embedded.hpp reads them back.
function(satlin_embed target)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${files}" -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Embedding source files"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  set(table "")
  foreach(file IN LISTS FILES)
    file(RELATIVE_PATH name "${ROOT}" "${file}")
    file(READ "${file}" text)
    string(APPEND table "{\"${name}\", R\"embedded_file(${text})embedded_file\"},\n")
  endforeach()
  file(WRITE "${OUTPUT}" "#include \"support/embedded.hpp\"
const satlin::EmbeddedFiles& satlin::embedded_files() {  // NOLINT(readability-function-size)
static const EmbeddedFiles files{\n${table}};
return files;
}\n")
endif()
