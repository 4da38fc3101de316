# The programs that overhead.py times. Fixed flags make every preset time the same code.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(
    bench
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/overhead.py
            --tallis ${PROJECT_BINARY_DIR}/${TALLIS_BIN_DIR}/tallis
            --folder ${CMAKE_CURRENT_BINARY_DIR}
    USES_TERMINAL)
add_dependencies(bench tallis_command)

foreach(program fib matmul mix)
    add_executable(bench_${program} programs/${program}.cpp)
    set_target_properties(bench_${program} PROPERTIES OUTPUT_NAME ${program})
    target_compile_options(bench_${program} PRIVATE -O2 -fno-optimize-sibling-calls)
    target_link_libraries(bench_${program} PRIVATE tallis_options)
    add_dependencies(bench bench_${program})
endforeach()

add_subdirectory(papi)
add_subdirectory(io)
