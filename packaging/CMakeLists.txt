# The manual, completion, and the packages.
set(manual ${PROJECT_BINARY_DIR}/share/man/man1)
add_custom_command(
    OUTPUT ${manual}/tallis.1
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${manual}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${manual}
    COMMAND ${CMAKE_COMMAND} -Dtools=$<TARGET_FILE_DIR:papi_tools> -Dfolder=${manual}
            -Dversion=${PROJECT_VERSION} -P ${CMAKE_CURRENT_SOURCE_DIR}/papi_manual.cmake
    COMMAND tallis_command --write-manual ${manual}
    DEPENDS tallis_command papi_tools papi_manual.cmake
    VERBATIM)
add_custom_target(manual ALL DEPENDS ${manual}/tallis.1)
install(DIRECTORY ${manual} DESTINATION share/man)

install(FILES tallis.bash DESTINATION share/bash-completion/completions RENAME tallis)
install(FILES tallis.zsh DESTINATION share/zsh/site-functions RENAME _tallis)

install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
        DESTINATION share/doc/tallis)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples
        DESTINATION share/doc/tallis)
tallis_install_licences(share/doc/tallis/licenses)
tallis_bundle_libraries(${TALLIS_LIB_DIR} COMPONENT bundled EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/each_package.cmake)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME tallis-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
# Whatever the packager's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "Tallis's maintainers" CACHE STRING "The .deb's Maintainer field")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Tallis counts instructions, branches, loads, stores, FLOPs and more. Without
a PMU it translates the running code and counts exactly. Its replacement for
PAPI is in /usr/lib/tallis, and leaves the system's PAPI alone.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These two are loaded on first need.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdw1, libpfm4")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3 (>= 3.10), bash-completion")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm
                                       ${CMAKE_CURRENT_SOURCE_DIR}/debian/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
