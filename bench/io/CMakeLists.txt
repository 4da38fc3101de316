add_executable(bench_io_calls calls.cpp)
target_compile_options(bench_io_calls PRIVATE -O2)
target_link_libraries(bench_io_calls PRIVATE PAPI::PAPI PAPI::SDE tallis_options)

add_custom_target(bench_io COMMAND bench_io_calls USES_TERMINAL)
add_dependencies(bench bench_io)
