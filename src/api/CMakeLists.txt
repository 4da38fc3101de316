add_library(
    tallis SHARED
    building.cpp
    counting.cpp
    handle.cpp
    job.cpp
    pmc.cpp
    region_log.cpp
    regions.cpp
    snapshot.cpp
    thread_regions.cpp)
add_library(tallis::tallis ALIAS tallis)
target_include_directories(tallis PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:include>)
target_compile_features(tallis INTERFACE cxx_std_20)
target_link_libraries(tallis PRIVATE tallis_control tallis_pmc tallis_result tallis_sources)

# now: nothing binds lazily in the middle of a region or a handler.
# nodelete: translated code and thread-exit hooks point into the library.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(tallis PRIVATE LINKER:-z,now LINKER:-z,nodelete LINKER:-z,defs
                                   LINKER:-Bsymbolic-functions LINKER:--version-script=${exports})
set_target_properties(tallis PROPERTIES VERSION ${PROJECT_VERSION}
                                        SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
tallis_ship(tallis ${TALLIS_LIB_DIR} EXPORT tallis)

# LIKWID's headers are apart, so that they never hide those of an installed LIKWID.
add_library(likwid INTERFACE)
add_library(tallis::likwid ALIAS likwid)
target_include_directories(likwid INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/tallis/likwid>
                                            $<INSTALL_INTERFACE:include/tallis/likwid>)
target_compile_definitions(likwid INTERFACE LIKWID_PERFMON)
target_link_libraries(likwid INTERFACE tallis)
install(TARGETS likwid EXPORT tallis)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tallis DESTINATION include)

include(CMakePackageConfigHelpers)
set(package_dir ${TALLIS_LIB_DIR}/cmake/tallis)
install(EXPORT tallis NAMESPACE tallis:: FILE tallisConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(tallisConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tallisConfigVersion.cmake DESTINATION ${package_dir})

foreach(file tallis.pc tallis-likwid.pc)
    configure_file(${file}.in ${file} @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${TALLIS_LIB_DIR}/pkgconfig)
endforeach()
