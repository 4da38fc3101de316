# Linked to the 7.0 soname, so that one binary runs on Tallis and on Debian's PAPI.
add_executable(bench_papi_calls calls.cpp)
target_compile_options(bench_papi_calls PRIVATE -O2)
target_link_libraries(bench_papi_calls PRIVATE papi_7_0 tallis_options)
set_target_properties(bench_papi_calls PROPERTIES ENABLE_EXPORTS ON)

add_custom_target(
    bench_papi
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare.py $<TARGET_FILE:bench_papi_calls> ${PROJECT_BINARY_DIR}
    USES_TERMINAL)
add_dependencies(bench bench_papi)
