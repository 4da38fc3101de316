// Emits the code that keeps a restartable sequence atomic.
#pragma once

#include <array>

#include "translator/cache/sequences.hpp"
#include "translator/emit/assembler.hpp"
#include "translator/emit/counters.hpp"
#include "translator/emit/run.hpp"
#include "translator/platform/scratch_list.hpp"

namespace tallis::translator {

// Each memory access becomes a sequence of our own, one instruction long, so that the position is
// known when the kernel aborts it. A preemption between two of them zeroes the thread's pointer to
// the descriptor, which the next one finds.
class SequenceEmitter {
public:
    SequenceEmitter(Assembler& assembler, CounterEmitter& counters)
        : out_{assembler}, counters_{counters} {}

    void begin_fragment() { accesses_.clear(); }

    // Before the store that arms a sequence: notes where that pointer is.
    void note_pointer(const PlainOperand& place);

    void emit_access(const Instruction& instruction, const Sequence& sequence);

    // The descriptors and the ways out, at the end of the fragment.
    void emit_exits();

private:
    struct Access {
        Position position;
        std::uint32_t signature = 0;
        CodeOffset descriptor_field{};
        CodeOffset abort_jump{};
        CodeOffset start{};
        CodeOffset end{};
    };

    Assembler& out_;
    CounterEmitter& counters_;
    ScratchList<Access, 2 * Run::longest> accesses_;
};

}  // namespace tallis::translator
