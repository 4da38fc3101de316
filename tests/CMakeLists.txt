find_package(GTest REQUIRED CONFIG)
find_package(rapidcheck REQUIRED CONFIG)
find_package(Threads REQUIRED)
include(GoogleTest)

# tallis_add_test(NAME SOURCES file... [LIBRARIES target...] [DEPENDS target...] [LABELS label...])
#
# A GoogleTest executable, with GoogleMock and RapidCheck; each of its tests is a CTest test.
# Labels: `slow` runs only in `make test-full`, as does any suite whose name starts with Slow;
# `unsanitized` cannot run under ASan, and is left out of that build.
# The sources see TALLIS_BUILD_DIR and TALLIS_SOURCE_DIR, and include helpers from tests/.
function(tallis_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES;DEPENDS;LABELS")
    add_executable(${name} ${test_SOURCES})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_definitions(${name} PRIVATE TALLIS_BUILD_DIR="${PROJECT_BINARY_DIR}"
                                               TALLIS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    # Optimising test code costs far more time than it saves.
    target_compile_options(${name} PRIVATE -O0)
    target_link_libraries(${name} PRIVATE tallis_options tallis_sanitizers ${test_LIBRARIES}
                                          GTest::gmock_main rapidcheck Threads::Threads)
    if(test_DEPENDS)
        add_dependencies(${name} ${test_DEPENDS})
    endif()
    if(TALLIS_SANITIZE AND "unsanitized" IN_LIST test_LABELS)
        set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
        return()
    endif()

    # Discovery flattens lists, so the labels travel as one; CTest matches them by pattern.
    list(JOIN test_LABELS "+" labels)
    set(common DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
               PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
    gtest_discover_tests(${name} TEST_FILTER "-Slow*" ${common} LABELS "${name}+${labels}")
    gtest_discover_tests(${name} TEST_FILTER "Slow*" ${common} LABELS "${name}+${labels}+slow")
endfunction()

# tallis_add_pytest(NAME LABELS ARGUMENT...): pytest in this folder, with TALLIS_BUILD_DIR set.
function(tallis_add_pytest name labels)
    find_program(TALLIS_PYTHON python3 HINTS /usr/bin REQUIRED)
    add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
             COMMAND ${TALLIS_PYTHON} -B -m pytest -q -p no:cacheprovider -rfEs --tb=short ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS "${labels}"
                         ENVIRONMENT TALLIS_BUILD_DIR=${PROJECT_BINARY_DIR})
endfunction()

add_subdirectory(core)
add_subdirectory(cli)
add_subdirectory(control)
add_subdirectory(validate)
add_subdirectory(hardware)
if(TARGET tallis_translator AND NOT TALLIS_SANITIZE)
    add_subdirectory(emulated)
endif()
add_subdirectory(install)
add_subdirectory(io)
if(TARGET tallis_translator)
    add_subdirectory(models)
endif()
add_subdirectory(papi)
add_subdirectory(python)
add_subdirectory(report)
add_subdirectory(mpi)
add_subdirectory(manual)
add_subdirectory(exact)
if(TARGET tallis_translator)
    add_subdirectory(translator)
endif()

add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)
foreach(example example_region example_region_c example_overflow example_marked)
    target_link_libraries(${example} PRIVATE tallis_options tallis_sanitizers)
endforeach()
if(TARGET tallis_translator AND NOT TALLIS_SANITIZE)
    add_test(NAME examples.overflow COMMAND example_overflow)
    set_tests_properties(examples.overflow PROPERTIES PASS_REGULAR_EXPRESSION
                                                      "^100000 operations, 10 samples")
endif()
