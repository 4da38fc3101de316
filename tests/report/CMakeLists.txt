tallis_add_test(result_test SOURCES file_test.cpp reduce_test.cpp ${PROJECT_SOURCE_DIR}/src/cli/timeline.cpp
                LIBRARIES tallis_symbols tallis_sources)
# Parsing GoogleTest's headers is most of each file's time.
set_target_properties(result_test PROPERTIES UNITY_BUILD ON)

if(NOT TARGET tallis_translator)
    return()
endif()
# These use the command alone, so they can run on the sanitized one.
set(modules formats compare)
if(NOT TALLIS_SANITIZE)
    list(APPEND modules call_graph record regions page)
    find_package(benchmark REQUIRED)
    tallis_add_test(harness_test SOURCES harness_test.cpp LIBRARIES tallis::tallis benchmark::benchmark)
endif()

find_program(TALLIS_PYTHON python3 HINTS /usr/bin REQUIRED)
foreach(module IN LISTS modules)
    add_test(NAME report.${module} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
             COMMAND ${TALLIS_PYTHON} -B -m pytest -q -p no:cacheprovider -rfEs --tb=short
                     test_${module}.py)
    set_tests_properties(report.${module} PROPERTIES LABELS report
                         ENVIRONMENT TALLIS_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
