find_package(zydis CONFIG REQUIRED)
find_package(xbyak CONFIG REQUIRED)

# This code runs between the program's instructions, with no thread data of libc's to rely on, and
# on paths where speed is the product. So it is optimised and left uninstrumented in every build.
# Vectorising only packs its small records into vector registers and out again.
add_library(tallis_translator_options INTERFACE)
target_compile_options(
    tallis_translator_options
    INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-O2 -fno-stack-protector -fcf-protection=none -fno-plt
              -U_FORTIFY_SOURCE -fvisibility=hidden -ffunction-sections -fno-tree-vectorize>)
target_link_libraries(tallis_translator_options INTERFACE tallis_options xbyak::xbyak)
if(xbyak_VERSION VERSION_GREATER_EQUAL 7)
    # That check refuses `jmp qword [...]`, which is how the instruction is encoded anyway.
    target_compile_definitions(tallis_translator_options INTERFACE XBYAK_STRICT_CHECK_MEM_REG_SIZE=0)
endif()

add_library(
    tallis_translator STATIC
    cache/block_table.cpp
    cache/code_areas.cpp
    cache/code_cache.cpp
    cache/gates.cpp
    cache/marks.cpp
    cache/modules.cpp
    cache/program_code.cpp
    cache/sequences.cpp
    cache/snapshot_store.cpp
    decode/accesses.cpp
    decode/decoder.cpp
    decode/shape_cache.cpp
    decode/weigh_arithmetic.cpp
    decode/weigh_control.cpp
    decode/weigh_memory.cpp
    emit/access_schedule.cpp
    emit/assembler.cpp
    emit/branches.cpp
    emit/counters.cpp
    emit/fragment_builder.cpp
    emit/guards.cpp
    emit/indirect.cpp
    emit/move_emitter.cpp
    emit/plan.cpp
    emit/relocate.cpp
    emit/run.cpp
    emit/sequence_emitter.cpp
    emit/trace_emitter.cpp
    job.cpp
    ledger/ledger.cpp
    loader/elf_file.cpp
    loader/launch.cpp
    loader/script_line.cpp
    platform/loaded_module.cpp
    platform/mapping.cpp
    platform/memory_map.cpp
    platform/processor.cpp
    platform/program_memory.cpp
    platform/shared_memory.cpp
    platform/vector_state.cpp
    problem.cpp
    profile/call_stack.cpp
    profile/origins.cpp
    profile/profiler.cpp
    profile/reader.cpp
    profile/store.cpp
    profile/unwind_table.cpp
    region/invitation.cpp
    region/libc_hooks.cpp
    region/library_call.cpp
    region/measurement.cpp
    region/own_thread.cpp
    region/plain_libc.cpp
    region/start_up.cpp
    runtime/dispatcher.cpp
    runtime/gate_path.cpp
    runtime/interpreter.cpp
    runtime/overflow.cpp
    runtime/private_files.cpp
    runtime/process.cpp
    runtime/recover.cpp
    runtime/reuse.cpp
    runtime/settings.cpp
    runtime/stable.cpp
    runtime/stable_processor.cpp
    runtime/stubs.S
    runtime/thread.cpp
    runtime/threads.cpp
    signals/actions.cpp
    signals/delivery.cpp
    signals/frame.cpp
    signals/handler.cpp
    signals/native_delivery.cpp
    system/clone.cpp
    system/lifecycle.cpp
    system/memory_calls.cpp
    system/memory_locking.cpp
    system/own_program.cpp
    system/resumption.cpp
    system/sandbox.cpp
    system/system_calls.cpp
    trace/tracer.cpp)
include(../models/models.cmake)
tallis_add_models(tallis_translator)
set_target_properties(tallis_translator PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_source_files_properties(runtime/gate_path.cpp PROPERTIES COMPILE_OPTIONS -mno-sse)
target_compile_definitions(tallis_translator
                           PRIVATE TALLIS_LAUNCHER_FROM_MODULE="../${TALLIS_LIBEXEC_DIR}/tallis-run")
target_link_libraries(tallis_translator PRIVATE tallis_translator_options Zydis::Zydis)

# Position-independent, to leave the usual addresses to the program, and with few shared objects,
# since every exec pays for loading them.
add_executable(tallis-run loader/initial_stack.cpp loader/io_hooks.cpp loader/main.cpp)
set_target_properties(tallis-run PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(tallis-run PRIVATE tallis_io_hooks tallis_translator tallis_translator_options)
target_link_options(tallis-run PRIVATE -pie -static-libstdc++ -static-libgcc
                    LINKER:-z,now,--gc-sections,--as-needed)
tallis_ship(tallis-run ${TALLIS_LIBEXEC_DIR})
