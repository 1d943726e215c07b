# The build step of the libraries in nets.cmake. It runs EMIT, and then VERILATE if that is given,
# and leaves their files in FOLDER.
cmake_minimum_required(VERSION 3.22)

# Which files there are depends on the net, so none may be left from an earlier one.
file(REMOVE_RECURSE "${FOLDER}")
execute_process(COMMAND ${EMIT} --name ${NAME} -o "${FOLDER}" OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
if(NOT EXISTS "${FOLDER}/${NAME}.c" AND NOT EXISTS "${FOLDER}/${NAME}.sv")
  message(FATAL_ERROR "'${NAME}' is a keyword, or is not safe as an identifier; give another NAME")
endif()
if(NOT VERILATE)
  return()
endif()

# Relative names, because Verilator cannot read a path with a space in it.
file(STRINGS "${FOLDER}/${NAME}.f" modules)
execute_process(COMMAND ${VERILATE} --Mdir . ${modules} WORKING_DIRECTORY "${FOLDER}"
                COMMAND_ERROR_IS_FATAL ANY)

# The build must know its sources beforehand, so one file includes all of Verilator's.
file(GLOB parts RELATIVE "${FOLDER}" "${FOLDER}/*.cpp")
list(TRANSFORM parts REPLACE ".+" "#include <\\0>\n")
file(WRITE "${FOLDER}/satlin_model.cpp" ${parts})
