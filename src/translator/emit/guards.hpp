// Emits the checks that must pass before a stretch of translated code may run.
#pragma once

#include <array>
#include <span>

#include "translator/emit/assembler.hpp"
#include "translator/emit/run.hpp"
#include "translator/platform/scratch_list.hpp"

namespace tallis::translator {

// All of these leave the flags alone. The first two need scratch spilled.
class GuardEmitter {
public:
    explicit GuardEmitter(Assembler& assembler) : out_{assembler} {}

    void begin_fragment() {
        failures_.clear();
        jump_count_ = 0;
    }

    // The memory at `address` still holds `bytes`.
    void require_bytes(Address address, std::span<const std::uint8_t> bytes);

    // No watched event will overflow within these instructions.
    void require_fuel(std::span<const Instruction> instructions);

    // In the buffer whose cursor is in r11, which is lost.
    void require_room();
    // Of rcx.
    void require_zero(ExitReason reason);

    // The ways out for failed checks, at the end of the fragment.
    void emit_exits();

private:
    struct Failure {
        Position position;
        ExitReason reason = ExitReason::stale;
        std::size_t jumps_end = 0;
    };

    void fail_unless_rcx_is_zero();
    void close(ExitReason reason);

    Assembler& out_;
    ScratchList<Failure, 6 * Run::longest> failures_;
    std::array<CodeOffset, 8 * Run::longest> jumps_{};
    std::size_t jump_count_ = 0;
};

}  // namespace tallis::translator
