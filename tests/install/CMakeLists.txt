# A sanitized library cannot be linked into a plain program.
if(TALLIS_SANITIZE)
    return()
endif()
add_test(NAME install.moved_tree COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_moved_tree.sh
                                         ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
tallis_add_pytest(install.usage install test_usage.py)
if(TARGET tallis_translator)
    tallis_add_pytest(install.packages install test_binaries.py test_packages.py)
    # pip runs the build tool in this build's folder.
    set_tests_properties(install.packages PROPERTIES RUN_SERIAL ON)
    foreach(way clang conda)
        tallis_add_pytest(install.${way} "install;slow" test_from_source.py -k ${way})
    endforeach()
endif()
