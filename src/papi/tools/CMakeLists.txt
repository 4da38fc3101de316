find_package(fmt REQUIRED)

# One program, which acts on the name that it was called by.
add_executable(papi_tools costs.cpp events.cpp machine.cpp main.cpp)
target_link_libraries(papi_tools PRIVATE PAPI::PAPI PAPI::SDE tallis_core fmt::fmt-header-only)
set_target_properties(papi_tools PROPERTIES OUTPUT_NAME papi_avail)
tallis_ship(papi_tools ${TALLIS_BIN_DIR})

set(bin_dir ${PROJECT_BINARY_DIR}/${TALLIS_BIN_DIR})
configure_file(papi_hl_output_writer.py ${bin_dir}/papi_hl_output_writer.py COPYONLY)
install(PROGRAMS papi_hl_output_writer.py DESTINATION ${TALLIS_BIN_DIR})

function(add_name name program)
    file(CREATE_LINK ${program} ${bin_dir}/${name} SYMBOLIC)
    install(FILES ${bin_dir}/${name} DESTINATION ${TALLIS_BIN_DIR})
endfunction()

add_name(papi_hl_output_writer papi_hl_output_writer.py)
foreach(tool clockres command_line component_avail cost decode error_codes event_chooser
             hardware_avail mem_info multiplex_cost native_avail version xml_event_info)
    add_name(papi_${tool} papi_avail)
endforeach()
