// Emits the code that writes a thread's path and accesses, and counts a profile's blocks.
#pragma once

#include <span>

#include "translator/emit/access_schedule.hpp"
#include "translator/emit/assembler.hpp"
#include "translator/emit/counters.hpp"
#include "translator/emit/guards.hpp"
#include "translator/emit/run.hpp"

namespace tallis::translator {

class Profiler;

// The trace's cursors are lanes, so they cost no more adds than counting does, and are as exact
// wherever a signal comes. What lies beyond a cursor may be written early, and means nothing yet.
class TraceEmitter {
public:
    TraceEmitter(Assembler& assembler, CounterEmitter& counters, GuardEmitter& guards,
                 Profiler* profiler)
        : out_{assembler}, counters_{counters}, guards_{guards}, profiler_{profiler} {}

    void begin_fragment() { block_end_ = nullptr; }
    // Before each instruction of `run` that is copied. No block reaches past `limit`.
    void before(const Instruction& instruction, const Run& run, Address limit, bool is_alone);
    void after(const Instruction& instruction);

    // Leaves the cache unless the trace is empty.
    void require_empty();

private:
    void open_block(const Instruction& first, const Run& run, Address limit, bool is_alone);
    void write_step(bool goes_on);
    void count_run(std::uint32_t block);
    Xbyak::Reg64 find_address(const Access& access);
    void write_accesses(std::span<const AccessSchedule::Word> words);
    void write_access(const Access& access, int offset);
    void commit_accesses();

    Assembler& out_;
    CounterEmitter& counters_;
    GuardEmitter& guards_;
    Profiler* profiler_;
    const Instruction* step_begin_ = nullptr;
    const Instruction* block_end_ = nullptr;
    AccessSchedule schedule_;
    int uncommitted_words_ = 0;
};

}  // namespace tallis::translator
