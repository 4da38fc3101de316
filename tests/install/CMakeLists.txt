# A sanitized library cannot be linked into a plain program.
if(NOT TALLIS_SANITIZE)
    add_test(NAME install.moved_tree
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_moved_tree.sh ${PROJECT_SOURCE_DIR}
                     ${PROJECT_BINARY_DIR})
endif()
