# Where files go. The build tree mirrors the installed tree, and the parts find each other by
# relative paths, so both can be moved. That is why these folders are fixed, not GNUInstallDirs.
set(TALLIS_BIN_DIR bin)
set(TALLIS_LIB_DIR lib)
set(TALLIS_LIBEXEC_DIR libexec/tallis)
set(TALLIS_PYTHON_DIR lib/python3/dist-packages)

set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# Builds `target` in `folder` of the build tree, and installs it in the same folder of the prefix.
# Further arguments go to install().
function(tallis_ship target folder)
    cmake_path(RELATIVE_PATH TALLIS_LIB_DIR BASE_DIRECTORY ${folder} OUTPUT_VARIABLE libraries)
    set_target_properties(
        ${target}
        PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
                   LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
                   INSTALL_RPATH "$ORIGIN/${libraries}"
                   # Otherwise CMake pads the path with empty entries, which mean the current folder.
                   BUILD_WITH_INSTALL_RPATH ON)
    install(TARGETS ${target} ${ARGN} DESTINATION ${folder})
endfunction()
