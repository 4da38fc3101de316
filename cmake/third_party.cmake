# What a package must carry of other projects.

# Zydis is shared only, and few systems have it. Further arguments go to install().
function(tallis_bundle_libraries folder)
    if(TARGET tallis_translator)
        find_package(zydis CONFIG REQUIRED)
        install(PROGRAMS $<TARGET_FILE:Zydis::Zydis> DESTINATION ${folder}
                RENAME $<TARGET_SONAME_FILE_NAME:Zydis::Zydis> ${ARGN})
    endif()
endfunction()

# The terms of what is compiled in or bundled, where the system keeps them as Debian does.
function(tallis_install_licences folder)
    foreach(package libcli11-dev libfmt-dev libjs-chart.js libxbyak-dev libzydis-dev
                    nlohmann-json3-dev rapidjson-dev robin-map-dev)
        install(FILES /usr/share/doc/${package}/copyright DESTINATION ${folder} RENAME ${package}
                OPTIONAL ${ARGN})
    endforeach()
endfunction()
