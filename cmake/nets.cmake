# Turn any file that satlin reads into a library, which is made again when the file changes.
#
#   satlin_add_c_library(TARGET SOURCE file [NAME name] [OPTIONS option...] [DEPENDS file...])
#   satlin_add_verilated_library(TARGET SOURCE file [SYSTEMC | TRACE] [CORE]
#                                [NAME name] [OPTIONS option...] [DEPENDS file...])
#
# docs/install.md describes them. All the work is done at build time, because the command may be
# one of the things to build.

function(satlin_add_c_library target)
  _satlin_parse_arguments(C "")
  _satlin_add_net(${target} c ${net_NAME}.c ${net_NAME}.h)
  target_compile_features(${target} PRIVATE c_std_99)
endfunction()

function(satlin_add_verilated_library target)
  _satlin_parse_arguments(CXX "SYSTEMC;TRACE;CORE")
  if(net_SYSTEMC AND net_TRACE)
    message(FATAL_ERROR "${target}: TRACE is for C++ models; with SYSTEMC, use sc_trace")
  endif()
  _satlin_add_verilator_runtime()

  set(top ${net_NAME})
  set(verilate ${SATLIN_VERILATOR} --cc)
  if(net_CORE)
    set(top ${net_NAME}_core)
  endif()
  if(net_SYSTEMC)
    set(verilate ${SATLIN_VERILATOR} --sc)
  elseif(net_TRACE)
    list(APPEND verilate --trace)
  endif()
  list(APPEND verilate -O3 --top-module ${top} --prefix V${top})
  list(APPEND net_DEPENDS ${SATLIN_VERILATOR})
  _satlin_add_net(${target} verilog satlin_model.cpp V${top}.h ${verilate})
  target_link_libraries(${target} PUBLIC satlin_verilator_runtime)

  if(net_SYSTEMC)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(satlin_systemc REQUIRED IMPORTED_TARGET GLOBAL systemc)
    target_link_libraries(${target} PUBLIC PkgConfig::satlin_systemc)
    # Debian's SystemC was built as C++17, and links with other dialects only if they claim to be that.
    target_compile_definitions(${target} PUBLIC SC_CPLUSPLUS=201703L)
  endif()
endfunction()

# Sets net_SOURCE, net_NAME and the rest for `target`.
macro(_satlin_parse_arguments language flags)
  cmake_parse_arguments(PARSE_ARGV 1 net "${flags}" "SOURCE;NAME" "OPTIONS;DEPENDS")
  if(NOT net_SOURCE OR net_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: ${CMAKE_CURRENT_FUNCTION}(${target} SOURCE file [NAME name] "
                        "[OPTIONS option...] [DEPENDS file...])")
  endif()
  if(NOT CMAKE_${language}_COMPILER_LOADED)
    message(FATAL_ERROR "${target} needs the language ${language}; add it to project()")
  endif()
  if(NOT net_NAME)
    string(MAKE_C_IDENTIFIER ${target} net_NAME)
  endif()
endmacro()

# A library of one generated source. Further arguments are the command that Verilates the net.
function(_satlin_add_net target language source header)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.satlin)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/generate_net.cmake)
  cmake_path(ABSOLUTE_PATH net_SOURCE)
  set(emit $<TARGET_FILE:satlin::command> emit ${net_SOURCE} --to ${language} ${net_OPTIONS})
  add_custom_command(
    OUTPUT ${folder}/${source} ${folder}/${header}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DNAME=${net_NAME} "-DEMIT=${emit}"
            "-DVERILATE=${ARGN}" -P ${script}
    DEPENDS satlin::command ${script} ${net_SOURCE} ${net_DEPENDS}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Generating ${target} from ${net_SOURCE}"
    VERBATIM)
  add_library(${target} STATIC ${folder}/${source} ${folder}/${header})
  # As a system folder, so that the project's warnings do not apply to generated headers.
  target_include_directories(${target} SYSTEM PUBLIC ${folder})
endfunction()

# Verilator's own code, which all the models share.
function(_satlin_add_verilator_runtime)
  if(TARGET satlin_verilator_runtime)
    return()
  endif()
  find_program(SATLIN_VERILATOR verilator)
  if(NOT SATLIN_VERILATOR)
    message(FATAL_ERROR "verilator is not installed; on Debian or Ubuntu: sudo apt install verilator")
  endif()
  execute_process(COMMAND ${SATLIN_VERILATOR} --getenv VERILATOR_ROOT OUTPUT_VARIABLE root
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  find_package(Threads REQUIRED)
  set(parts verilated verilated_threads verilated_vcd_c)
  list(TRANSFORM parts REPLACE ".+" "${root}/include/\\0.cpp")
  add_library(satlin_verilator_runtime STATIC ${parts})
  target_compile_options(satlin_verilator_runtime PRIVATE -w)
  target_compile_features(satlin_verilator_runtime PUBLIC cxx_std_14)
  # The array has no delays, so the runtime needs no time from SystemC or from the user.
  target_compile_definitions(satlin_verilator_runtime PUBLIC VL_TIME_CONTEXT)
  target_include_directories(satlin_verilator_runtime SYSTEM PUBLIC ${root}/include ${root}/include/vltstd)
  target_link_libraries(satlin_verilator_runtime PUBLIC Threads::Threads)
endfunction()
