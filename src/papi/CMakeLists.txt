set(papi_version 7.2.0.0)
set(papi_headers ${PROJECT_BINARY_DIR}/include)
include(headers.cmake)
install(DIRECTORY ${papi_headers}/ DESTINATION include)

add_library(tallis_papi_headers INTERFACE)
target_include_directories(tallis_papi_headers INTERFACE ${papi_headers})

add_library(
    tallis_papi_objects OBJECT
    arithmetic.cpp
    components.cpp
    counting.cpp
    devices.cpp
    event_calls.cpp
    event_set.cpp
    events.cpp
    failure.cpp
    fortran.cpp
    gpus.cpp
    high_level.cpp
    library.cpp
    machine.cpp
    options.cpp
    process.cpp
    rates.cpp
    region_events.cpp
    region_report.cpp
    sampling.cpp
    threads.cpp
    user_events.cpp)
target_include_directories(tallis_papi_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(tallis_papi_objects PRIVATE -fno-plt)
target_link_libraries(tallis_papi_objects PUBLIC tallis_result tallis_papi_headers)

# A library for each soname. It counts through libtallis.so, so that a process has one translator,
# and takes from the core's archive only code that keeps no state.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
foreach(minor 0 1 2)
    set(library papi_7_${minor})
    add_library(${library} SHARED soname.cpp)
    target_compile_definitions(${library} PRIVATE TALLIS_PAPI_MINOR=${minor})
    target_link_libraries(${library} PRIVATE tallis_papi_objects tallis INTERFACE tallis_papi_headers)
    target_link_options(${library} PRIVATE LINKER:-z,now,-z,nodelete,-z,defs,--as-needed
                        LINKER:-Bsymbolic-functions LINKER:--version-script=${exports})
    set_target_properties(${library} PROPERTIES OUTPUT_NAME papi SUFFIX .so.7.${minor}
                                                LINK_DEPENDS ${exports})
    tallis_ship(${library} ${TALLIS_LIB_DIR})
endforeach()
add_library(PAPI::PAPI ALIAS papi_7_2)

set(library_dir ${PROJECT_BINARY_DIR}/${TALLIS_LIB_DIR})
file(MAKE_DIRECTORY ${library_dir})
file(CREATE_LINK libpapi.so.7.2 ${library_dir}/libpapi.so SYMBOLIC)

# The archive holds all of Tallis. libpapi.a is a linker script that names it and what it needs, so
# that a C program's link line works unchanged.
add_library(tallis_papi STATIC soname.cpp)
target_compile_definitions(tallis_papi PRIVATE TALLIS_PAPI_MINOR=2)
target_link_libraries(tallis_papi PRIVATE tallis_papi_objects)
set(static_libraries stdc++ m)
foreach(part tallis tallis_control tallis_pmc tallis_result tallis_sources tallis_core tallis_io_hooks tallis_translator)
    if(TARGET ${part})
        target_sources(tallis_papi PRIVATE $<TARGET_OBJECTS:${part}>)
    endif()
endforeach()
if(TARGET tallis_translator)
    list(PREPEND static_libraries Zydis)
endif()
list(JOIN static_libraries " -l" static_needs)
set(static_needs -l${static_needs})
set_target_properties(tallis_papi PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${library_dir})
file(CONFIGURE OUTPUT ${library_dir}/libpapi.a CONTENT "GROUP(libtallis_papi.a ${static_needs})\n")
install(TARGETS tallis_papi DESTINATION ${TALLIS_LIB_DIR})
install(FILES ${library_dir}/libpapi.so ${library_dir}/libpapi.a DESTINATION ${TALLIS_LIB_DIR})

configure_file(papi.pc.in papi.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/papi.pc DESTINATION ${TALLIS_LIB_DIR}/pkgconfig)

include(CMakePackageConfigHelpers)
configure_file(PAPIConfig.cmake.in PAPIConfig.cmake @ONLY)
write_basic_package_version_file(PAPIConfigVersion.cmake VERSION ${papi_version}
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/PAPIConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/PAPIConfigVersion.cmake
        DESTINATION ${TALLIS_LIB_DIR}/cmake/PAPI)

add_subdirectory(tools)
add_custom_target(papi DEPENDS papi_7_0 papi_7_1 papi_7_2 tallis_papi papi_tools)
