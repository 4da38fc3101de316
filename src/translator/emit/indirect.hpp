// Emits both ends of an indirect branch, and the routines that they share.
#pragma once

#include "translator/emit/assembler.hpp"
#include "translator/emit/counters.hpp"

namespace tallis::translator {

// The target travels in r11. Nothing here changes a flag, or writes the stack anywhere but in the
// slot of the return address.
class IndirectEmitter {
public:
    IndirectEmitter(Assembler& assembler, CounterEmitter& counters)
        : out_{assembler}, counters_{counters} {}

    // The first fragment of an empty cache.
    void emit_routines();

    // Where a thread goes on when a gate returns.
    [[nodiscard]] CodeOffset resume_routine() const { return resume_; }

    // With scratch spilled.
    void load_target(const Instruction& instruction);
    void pop_target(std::uint16_t extra_bytes);

    // With the target loaded, and nothing pending.
    void jump_to_landing();
    void return_to_landing();

    void landing(Address pc, BlockKind kind);

private:
    CodeOffset emit_search(BlockKind kind);
    void mend_return_slot();

    Assembler& out_;
    CounterEmitter& counters_;
    CodeOffset jump_search_{};
    CodeOffset return_search_{};
    CodeOffset resume_{};
};

}  // namespace tallis::translator
