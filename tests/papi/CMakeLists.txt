tallis_add_test(papi_test SOURCES interface_test.cpp user_events_test.cpp
                LIBRARIES PAPI::PAPI tallis_core)

if(NOT TARGET tallis_translator OR TALLIS_SANITIZE)
    return()
endif()
tallis_add_test(papi_exact_test SOURCES exact_test.cpp LIBRARIES PAPI::PAPI)

find_program(TALLIS_PYTHON python3 HINTS /usr/bin REQUIRED)
foreach(module binary_interface building components high_level tools)
    add_test(NAME papi.${module} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
             COMMAND ${TALLIS_PYTHON} -B -m pytest -q -p no:cacheprovider -rfEs --tb=short
                     test_${module}.py)
    set_tests_properties(papi.${module} PROPERTIES LABELS papi
                         ENVIRONMENT PAPI_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()

add_test(NAME papi.examples COMMAND ${TALLIS_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/examples.py
                                    ${PROJECT_BINARY_DIR})
set_tests_properties(papi.examples PROPERTIES LABELS "papi;slow" SKIP_RETURN_CODE 77 TIMEOUT 7200
                                              COST 1000)
