# The programs that overhead.py times. Their flags are fixed, so that every preset times the same code.
foreach(program fib matmul mix)
  add_executable(bench_${program} programs/${program}.cpp)
  set_target_properties(bench_${program} PROPERTIES
    OUTPUT_NAME ${program} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(bench_${program} PRIVATE -O2 -fno-optimize-sibling-calls)
endforeach()
