# The Python package. As in a prefix, it lies in the build tree under TALLIS_PYTHON_DIR.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
    message(STATUS "Python's headers are missing, so its module is left out")
    return()
endif()

set(package ${TALLIS_PYTHON_DIR}/tallis)
add_library(tallis_python MODULE native/entrance.cpp native/marker.cpp native/module.cpp
                                 native/open_regions.cpp native/set.cpp)
target_compile_definitions(tallis_python PRIVATE Py_LIMITED_API=0x030A0000 PY_SSIZE_T_CLEAN)
# Lazy binding and the stack protector would be counted in every block, or only in the first.
target_compile_options(tallis_python PRIVATE -O2 -fno-plt -fno-stack-protector)
# It counts through libtallis.so, and takes only the reading and merging of results from the archives.
target_link_libraries(tallis_python PRIVATE tallis tallis_report Python::Module)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
target_link_options(tallis_python PRIVATE LINKER:-z,now,--as-needed,--version-script=${exports})
set_target_properties(tallis_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                                               LINK_DEPENDS ${exports})
tallis_ship(tallis_python ${package})
# A wheel keeps the library within the package.
get_target_property(in_prefix tallis_python INSTALL_RPATH)
set_target_properties(tallis_python PROPERTIES INSTALL_RPATH "$ORIGIN/lib;${in_prefix}")

file(GLOB sources CONFIGURE_DEPENDS tallis/*.py tallis/*.pyi tallis/py.typed)
foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    configure_file(${source} ${PROJECT_BINARY_DIR}/${package}/${name} COPYONLY)
endforeach()
install(FILES ${sources} DESTINATION ${package})

# pytest finds the plugin through these.
set(info_name tallis-${PROJECT_VERSION}.dist-info)
set(info ${PROJECT_BINARY_DIR}/${TALLIS_PYTHON_DIR}/${info_name})
configure_file(METADATA.in ${info}/METADATA @ONLY)
configure_file(entry_points.txt ${info}/entry_points.txt COPYONLY)
install(DIRECTORY ${info} DESTINATION ${TALLIS_PYTHON_DIR})

# A wheel's contents: the package, and within it a small prefix.
set(for_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
add_custom_target(wheel_contents DEPENDS tallis_python tallis_command tallis-io)
install(FILES ${sources} DESTINATION tallis ${for_wheel})
install(DIRECTORY ${info} DESTINATION . ${for_wheel})
install(TARGETS tallis_python DESTINATION tallis ${for_wheel})
install(TARGETS tallis_command DESTINATION tallis/${TALLIS_BIN_DIR} ${for_wheel})
install(PROGRAMS $<TARGET_FILE:tallis> DESTINATION tallis/${TALLIS_LIB_DIR}
        RENAME $<TARGET_SONAME_FILE_NAME:tallis> ${for_wheel})
foreach(helper tallis-io tallis-run)
    if(TARGET ${helper})
        install(TARGETS ${helper} DESTINATION tallis/${TALLIS_LIBEXEC_DIR} ${for_wheel})
    endif()
endforeach()
tallis_bundle_libraries(tallis/${TALLIS_LIB_DIR} ${for_wheel})
tallis_install_licences(${info_name}/licenses ${for_wheel})
