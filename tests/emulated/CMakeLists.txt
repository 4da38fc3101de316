# Builds Tallis for aarch64, and tests it in an emulated machine whose PMU the real kernel drives.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/machine)

add_test(NAME emulated.build COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build.sh ${folder})
set_tests_properties(emulated.build PROPERTIES FIXTURES_SETUP emulated PROCESSORS 2 TIMEOUT 1200
                                               SKIP_RETURN_CODE 77 LABELS emulated)

foreach(check library internals command_line two_cpus read_cost io control validate profiles wrong_cycles)
    add_test(NAME emulated.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/boot.sh ${folder} ${check})
    set_tests_properties(emulated.${check} PROPERTIES FIXTURES_REQUIRED emulated
                                                      SKIP_RETURN_CODE 77 LABELS emulated)
endforeach()
