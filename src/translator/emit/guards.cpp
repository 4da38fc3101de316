#include "translator/emit/guards.hpp"

#include <bit>
#include <cstring>

namespace tallis::translator {

using namespace Xbyak::util;  // NOLINT(google-build-using-namespace): the registers' names

void GuardEmitter::fail_unless_rcx_is_zero() {
    jumps_[jump_count_++] = out_.open_jump_unless_rcx_is_zero();
}

void GuardEmitter::close(ExitReason reason) {
    failures_.append({out_.position(), reason, jump_count_});
}

//     mov   rcx, [address]          for each word; the last may overlap the one before
//     mov   r11, -expected
//     lea   rcx, [rcx + r11]
//     jrcxz same
//     jmp   stale
void GuardEmitter::require_bytes(Address address, std::span<const std::uint8_t> bytes) {
    if (bytes.empty()) return;
    const std::size_t width = std::bit_floor(std::min<std::size_t>(bytes.size(), 8));
    for (std::size_t done = 0; done < bytes.size(); done += width) {
        const std::size_t offset = std::min(done, bytes.size() - width);
        const bool is_near = out_.can_reach(address + offset);
        if (!is_near) out_.mov(r11, value_of(address + offset));
        Xbyak::Address source = is_near ? out_.near(address + offset) : ptr[r11];
        source.setBit(static_cast<int>(8 * width));
        if (width >= 4) {
            out_.mov(rcx.changeBit(static_cast<int>(8 * width)), source);
        } else {
            out_.movzx(ecx, source);
        }

        std::uint64_t expected = 0;
        std::memcpy(&expected, &bytes[offset], width);
        if (width == 8) {
            out_.mov(r11, -expected);
            out_.lea(rcx, ptr[rcx + r11]);
        } else {
            out_.lea(ecx,
                     ptr[rcx + static_cast<std::size_t>(static_cast<std::int32_t>(-expected))]);
        }
        fail_unless_rcx_is_zero();
    }
    close(ExitReason::stale);
}

//     mov   rcx, gs:[fuel]
//     lea   rcx, [rcx - most]
//     mov   gs:[fuel], rcx
//     bswap rcx                     the top byte is 0 unless the fuel is negative
//     movzx ecx, cl
//     jrcxz enough
//     jmp   out_of_fuel
void GuardEmitter::require_fuel(std::span<const Instruction> instructions) {
    const Plan& plan = out_.plan();
    Tally most{plan};
    for (const Instruction& instruction : instructions) {
        most += instruction.weights;
        if (instruction.is_conditional()) most.add(Event::taken_branches, 1);
    }
    std::int32_t cost = 0;
    for (const Event event : plan.watched() & exact_events)
        cost = std::max(cost, most[plan.lane_of(event)]);
    if (cost == 0) return;

    out_.mov(rcx, out_.slot(offsetof(Slots, fuel)));
    out_.lea(rcx, ptr[rcx - static_cast<std::size_t>(cost)]);
    out_.mov(out_.slot(offsetof(Slots, fuel)), rcx);
    out_.bswap(rcx);
    out_.movzx(ecx, cl);
    require_zero(ExitReason::out_of_fuel);
}

//     xchg  rcx, r11
//     movsx ecx, ch                 the buffer ends where bit 15 is set
//     movzx ecx, ch
//     jrcxz room
//     jmp   full
//   room:
//     mov   rcx, r11
void GuardEmitter::require_room() {
    out_.xchg(rcx, r11);
    out_.mark(Stage::rcx_in_r11);
    out_.movsx(ecx, ch);
    out_.movzx(ecx, ch);
    require_zero(ExitReason::trace_full);
    out_.mov(rcx, r11);
    out_.mark();
}

void GuardEmitter::require_zero(ExitReason reason) {
    fail_unless_rcx_is_zero();
    close(reason);
}

void GuardEmitter::emit_exits() {
    std::size_t jump = 0;
    for (const Failure& failure : failures_) {
        for (; jump < failure.jumps_end; ++jump) out_.aim(jumps_[jump], out_.here());
        out_.position() = failure.position;
        out_.mark(failure.position.stage);
        out_.exit_to_runtime(failure.reason);
    }
}

}  // namespace tallis::translator
