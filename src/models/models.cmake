# Adds the models to `target`. Each file is a unit of its own, so that the passes can be compiled
# for three kinds of processor, and a test can link its own copy.
function(tallis_add_models target)
    set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    set(sources core.cpp hierarchy.cpp passes/avx.cpp passes/avx2.cpp passes/avx512.cpp)
    list(TRANSFORM sources PREPEND ${here}/)
    target_sources(${target} PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    set_source_files_properties(${here}/passes/avx.cpp PROPERTIES COMPILE_OPTIONS -mavx)
    set_source_files_properties(${here}/passes/avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
    set_source_files_properties(
        ${here}/passes/avx512.cpp
        PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512cd;-mavx512bw;-mavx512dq;-mavx512vl")
endfunction()
