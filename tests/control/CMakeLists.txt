# The job is translated, so it is never built with the sanitizers.
add_executable(piped_job piped_job.c)
target_link_libraries(piped_job PRIVATE tallis_options Threads::Threads)
target_link_options(piped_job PRIVATE LINKER:-z,now)

tallis_add_test(control_test SOURCES control_test.cpp LIBRARIES tallis::tallis tallis_control
                DEPENDS piped_job tallis_command)

find_program(TALLIS_PYTHON python3 HINTS /usr/bin REQUIRED)
set(modules ctl)
if(TARGET tallis_translator AND NOT TALLIS_SANITIZE)
    add_executable(self_counting_job piped_job.c)
    target_compile_definitions(self_counting_job PRIVATE COUNTS_ITSELF)
    target_link_libraries(self_counting_job PRIVATE tallis_options tallis::tallis Threads::Threads)
    target_link_options(self_counting_job PRIVATE LINKER:-z,now)
endif()
foreach(module IN LISTS modules)
    add_test(NAME control.${module} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
             COMMAND ${TALLIS_PYTHON} -B -m pytest -q -p no:cacheprovider -rfEs --tb=short
                     test_${module}.py)
    set_tests_properties(control.${module} PROPERTIES LABELS control
                         ENVIRONMENT TALLIS_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
