# What differs between the packages. CPack reads this once for each.
if(CPACK_GENERATOR STREQUAL DEB)
    set(CPACK_PACKAGING_INSTALL_PREFIX /usr/lib/tallis)
    set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/links.cmake)
else()
    # Nothing resolves an archive's dependencies.
    list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_folder)
    list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build_folder} tallis bundled /)
endif()
