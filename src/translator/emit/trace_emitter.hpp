// Emits the code that writes a thread's trace, for the models and for a profile.
#pragma once

#include <span>

#include "translator/emit/access_batch.hpp"
#include "translator/emit/assembler.hpp"
#include "translator/emit/counters.hpp"
#include "translator/emit/guards.hpp"
#include "translator/emit/run.hpp"

namespace tallis::translator {

// The trace's cursors are lanes, so they cost no more adds than counting does, and are as exact
// wherever a signal comes. What lies beyond a cursor may be written early, and means nothing yet.
class TraceEmitter {
public:
    TraceEmitter(Assembler& assembler, CounterEmitter& counters, GuardEmitter& guards)
        : out_{assembler}, counters_{counters}, guards_{guards} {}

    void begin_fragment() { step_end_ = nullptr; }

    // Before each instruction of `run` that is copied. Returns the step that begins with it, if
    // any.
    std::span<const Instruction> before(const Instruction& instruction, const Run& run,
                                        bool is_alone);

    void after(const Instruction& instruction);

    // Leaves the cache unless the trace is empty.
    void require_empty();

private:
    void open_step(std::span<const Instruction> step, bool is_alone);
    void write_accesses(const AccessBatch& batch);
    void write_access(const Access& access, int offset);
    void commit_accesses();

    Assembler& out_;
    CounterEmitter& counters_;
    GuardEmitter& guards_;
    const Instruction* step_begin_ = nullptr;
    const Instruction* step_end_ = nullptr;
    const Instruction* written_until_ = nullptr;
    int uncommitted_words_ = 0;
    bool r11_is_changed_ = false;
};

}  // namespace tallis::translator
