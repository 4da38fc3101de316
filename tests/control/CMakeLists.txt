# The job is translated, so it is never built with the sanitizers.
add_executable(piped_job piped_job.c)
target_link_libraries(piped_job PRIVATE tallis_options Threads::Threads)
target_compile_options(piped_job PRIVATE -O2)  # the tests know what its loop costs
target_link_options(piped_job PRIVATE LINKER:-z,now)

tallis_add_test(control_test SOURCES control_test.cpp LIBRARIES tallis::tallis tallis_control
                DEPENDS piped_job tallis_command)

set(modules ctl)
if(TARGET tallis_translator AND NOT TALLIS_SANITIZE)
    add_executable(self_counting_job piped_job.c)
    target_compile_definitions(self_counting_job PRIVATE COUNTS_ITSELF)
    target_link_libraries(self_counting_job PRIVATE tallis_options tallis::tallis Threads::Threads)
    target_link_options(self_counting_job PRIVATE LINKER:-z,now)
    list(APPEND modules scenario)
endif()
foreach(module IN LISTS modules)
    tallis_add_pytest(control.${module} control test_${module}.py -k "not suspended")
endforeach()
tallis_add_pytest(control.suspended "control;slow" test_ctl.py -k suspended)
