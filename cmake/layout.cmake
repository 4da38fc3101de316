# Where files go. The build tree mirrors the installed tree, and the parts find each other by
# relative paths, so both can be moved. That is why these folders are fixed, not GNUInstallDirs.
set(TALLIS_BIN_DIR bin)
set(TALLIS_LIB_DIR lib)
set(TALLIS_LIBEXEC_DIR libexec/tallis)

set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../${TALLIS_LIB_DIR}")

# Builds `target` in `folder` of the build tree, and installs it in the same folder of the prefix.
# Further arguments go to install().
function(tallis_ship target folder)
    set_target_properties(
        ${target}
        PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
                   LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
                   # Otherwise CMake pads the path with empty entries, which mean the current folder.
                   BUILD_WITH_INSTALL_RPATH ON)
    install(TARGETS ${target} ${ARGN} DESTINATION ${folder})
endfunction()
