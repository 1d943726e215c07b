# Finds the libraries that a program must link if it links satlin. The build and the installed
# package both read this file. If some are missing, `satlin_missing` is a message that says so.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  foreach(satlin_module gmpxx libserialport libuv mpfr nettle yaml-cpp z3)
    pkg_check_modules(satlin_${satlin_module} QUIET IMPORTED_TARGET GLOBAL ${satlin_module})
  endforeach()
endif()
foreach(satlin_package asmjit fmt nlohmann_json pugixml Threads)
  find_package(${satlin_package} QUIET)
endforeach()
foreach(satlin_library csv onnx_proto protobuf sndfile)
  find_library(satlin_${satlin_library}_file ${satlin_library})
  if(satlin_${satlin_library}_file AND NOT TARGET satlin_needs::${satlin_library})
    add_library(satlin_needs::${satlin_library} UNKNOWN IMPORTED)
    set_target_properties(satlin_needs::${satlin_library} PROPERTIES
                          IMPORTED_LOCATION ${satlin_${satlin_library}_file})
  endif()
endforeach()

set(satlin_public_libraries PkgConfig::satlin_gmpxx fmt::fmt nlohmann_json::nlohmann_json)
set(satlin_core_libraries
    PkgConfig::satlin_libuv PkgConfig::satlin_mpfr PkgConfig::satlin_nettle PkgConfig::satlin_yaml-cpp
    asmjit::asmjit pugixml::pugixml Threads::Threads satlin_needs::csv satlin_needs::sndfile)
set(satlin_onnx_libraries satlin_needs::onnx_proto satlin_needs::protobuf)
set(satlin_verify_libraries PkgConfig::satlin_z3)
set(satlin_target_libraries PkgConfig::satlin_libserialport)
set(satlin_simulators_libraries PkgConfig::satlin_libuv ${CMAKE_DL_LIBS})

set(satlin_needed ${satlin_public_libraries} ${satlin_core_libraries})
if(NOT satlin_wants_core_alone)
  list(APPEND satlin_needed ${satlin_onnx_libraries} ${satlin_verify_libraries} ${satlin_target_libraries})
endif()
set(satlin_missing "")
foreach(satlin_library IN LISTS satlin_needed)
  if(NOT TARGET ${satlin_library})
    string(REGEX REPLACE ".*::(satlin_)?" "" satlin_library ${satlin_library})
    string(APPEND satlin_missing " ${satlin_library}")
  endif()
endforeach()
if(satlin_missing)
  string(CONCAT satlin_missing "satlin's library needs these, which were not found:${satlin_missing}. "
                "On Debian or Ubuntu: sudo apt install ${satlin_library_packages}")
endif()
