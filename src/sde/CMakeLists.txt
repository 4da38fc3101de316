foreach(header sde_lib.h sde_lib.hpp)
    configure_file(${PROJECT_SOURCE_DIR}/include/papi/${header} ${PROJECT_BINARY_DIR}/include/${header}
                   COPYONLY)
endforeach()

add_library(tallis_sde_objects OBJECT calls.cpp events.cpp)
target_compile_options(tallis_sde_objects PRIVATE -fno-plt)
target_link_libraries(tallis_sde_objects PRIVATE tallis tallis_options tallis_sanitizers
                      PUBLIC tallis_papi_headers)

# It exports through libtallis.so, so that a process has one list of events.
add_library(sde SHARED)
add_library(PAPI::SDE ALIAS sde)
target_link_libraries(sde PRIVATE tallis_sde_objects tallis tallis_sanitizers
                      INTERFACE tallis_papi_headers)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(sde PRIVATE LINKER:-z,now,-z,nodelete,-z,defs,--version-script=${exports})
set_target_properties(sde PROPERTIES VERSION 1.0 SOVERSION 1 LINK_DEPENDS ${exports})
tallis_ship(sde ${TALLIS_LIB_DIR})

# For a program that also links libpapi.a.
add_library(sde_archive STATIC $<TARGET_OBJECTS:tallis_sde_objects>)
set_target_properties(sde_archive PROPERTIES OUTPUT_NAME sde ARCHIVE_OUTPUT_DIRECTORY
                                                             ${PROJECT_BINARY_DIR}/${TALLIS_LIB_DIR})
install(TARGETS sde_archive DESTINATION ${TALLIS_LIB_DIR})
add_dependencies(papi sde sde_archive)
