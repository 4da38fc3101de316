# The programs that overhead.py times. Fixed flags make every preset time the same code.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(places --tallis ${PROJECT_BINARY_DIR}/${TALLIS_BIN_DIR}/tallis --folder ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(
    bench
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/overhead.py ${places}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scaling.py ${places}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/models.py misses ${places}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/models.py cycles ${places}
    USES_TERMINAL)
add_dependencies(bench tallis_command)

foreach(program clock fib matmul mix scaled)
    add_executable(bench_${program} programs/${program}.cpp)
    set_target_properties(bench_${program} PROPERTIES OUTPUT_NAME ${program})
    target_compile_options(bench_${program} PRIVATE -O2 -fno-optimize-sibling-calls)
    target_link_libraries(bench_${program} PRIVATE tallis_options)
    add_dependencies(bench bench_${program})
endforeach()
target_link_libraries(bench_scaled PRIVATE tallis::tallis)

add_subdirectory(papi)
add_subdirectory(io)

add_executable(bench_regions regions.cpp)
target_compile_options(bench_regions PRIVATE -O2)
target_link_libraries(bench_regions PRIVATE tallis::tallis tallis_options)
set(counting ${CMAKE_COMMAND} -E env TALLIS_METHOD=exact TALLIS_OUTPUT=/dev/null)
add_custom_target(
    bench_profiles
    COMMAND bench_regions
    COMMAND ${counting} TALLIS_EVENTS=instructions $<TARGET_FILE:bench_regions>
    COMMAND ${counting} TALLIS_EVENTS=instructions,branches,loads,stores $<TARGET_FILE:bench_regions>
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/profiles.py --tallis $<TARGET_FILE:tallis_command>
            --folder ${CMAKE_CURRENT_BINARY_DIR}
    USES_TERMINAL)
add_dependencies(bench_profiles bench_fib bench_matmul bench_mix)
add_dependencies(bench bench_profiles)

if(TARGET tallis_python)
    find_program(TALLIS_PYTHON python3 HINTS /usr/bin REQUIRED)
    add_custom_target(
        bench_python
        COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/${TALLIS_PYTHON_DIR}
                TALLIS_METHOD=exact ${TALLIS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/python_blocks.py
        USES_TERMINAL)
    add_dependencies(bench_python tallis_python)
    add_dependencies(bench bench_python)
endif()

add_custom_target(
    bench_ranks
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ranks.py --tallis $<TARGET_FILE:tallis_command>
    USES_TERMINAL)
add_dependencies(bench bench_ranks)
