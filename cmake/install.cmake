# What `cmake --install` copies, and the Debian package that CPack makes of it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS satlin_cli EXPORT command)
install(TARGETS satlin-verify)
install(TARGETS satlin_core EXPORT core INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS satlin_onnx satlin_verify satlin_theory satlin_target satlin_report satlin_simulators
                satlin_satlin satlin_sim EXPORT libraries)
install(DIRECTORY hostlib/include/ sim/include/ TYPE INCLUDE PATTERN shared EXCLUDE)
# In the checkout, satlin/shared/ only forwards to this.
install(FILES firmware/link/satlin_link.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/satlin/shared)

set(docs ${CMAKE_INSTALL_DATAROOTDIR}/doc/satlin)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${docs})
install(FILES LICENSE DESTINATION ${docs} RENAME copyright)
install(DIRECTORY docs examples DESTINATION ${docs})

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/satlin)
install(EXPORT command NAMESPACE satlin:: DESTINATION ${package})
install(EXPORT core NAMESPACE satlin:: DESTINATION ${package})
install(EXPORT libraries NAMESPACE satlin:: DESTINATION ${package})
configure_file(cmake/satlinConfig.cmake.in package/satlinConfig.cmake @ONLY)
# A project for a 32-bit chip may use the command, so the version must not ask for 64 bits.
write_basic_package_version_file(package/satlinConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/package/satlinConfig.cmake
              ${PROJECT_BINARY_DIR}/package/satlinConfigVersion.cmake
              cmake/dependencies.cmake cmake/nets.cmake cmake/generate_net.cmake
        DESTINATION ${package})

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The satlin authors")
set(CPACK_PACKAGE_DESCRIPTION
    "satlin compiles Turing machines, filters and trained RNNs to saturated-linear
nets, proves how many bits they need, and puts them on FPGAs and
microcontrollers. This package has the command, the C++ library, the manual
and the examples.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_SATLIN_COMMAND ${PROJECT_BINARY_DIR}/satlin)
set(CPACK_SATLIN_LIBRARY_PACKAGES ${satlin_library_packages})
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/recommends.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
