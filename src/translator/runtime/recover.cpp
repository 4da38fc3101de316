#include "translator/runtime/recover.hpp"

#include <algorithm>

namespace tallis::translator {
namespace {

void recover_flags(Thread& thread) {
    const std::uint64_t saved = thread.saved_flags;
    std::uint64_t& flags = thread.context.flags;
    flags &= ~(flag::low_status | flag::overflow);
    flags |= (saved >> 8U & flag::low_status) | ((saved & 1U) != 0 ? flag::overflow : 0);
}

void recover_general_registers(Thread& thread, const Position& position) {
    Context& context = thread.context;
    context.pc = position.pc;
    switch (position.stage) {
        case Stage::settled:
        case Stage::branched:
        case Stage::copied: return;
        case Stage::base_spilled: context[position.base] = thread.saved_base; return;
        case Stage::rcx_in_r11: context[Register::rcx] = context[Register::r11]; return;
        case Stage::entering:
            *pointer_to<std::uint64_t>(context.stack()) = context[Register::r11];
            return;
        case Stage::called: context[Register::rsp] += 8; return;
        case Stage::resuming:
            context.pc = *pointer_to<Address>(context.stack());
            context[Register::rsp] += 8;
            return;

        case Stage::scratch_spilled: break;

        // It cannot be undone, since the target may have come from the slot that it has written.
        case Stage::calling:
            *pointer_to<Address>(context.stack()) = position.pc;
            thread.last_target = context.pc = Address{context[Register::r11]};
            break;

        case Stage::landing_pushed: context[Register::rsp] += 8; [[fallthrough]];
        case Stage::landing_popped:
            *pointer_to<std::uint64_t>(context.stack() - 8) = context[Register::r11];
            context.pc = Address{context[Register::r11]};
            break;

        case Stage::searching_flags: recover_flags(thread); [[fallthrough]];
        case Stage::searching: context[Register::rax] = thread.saved_rax; [[fallthrough]];
        case Stage::transferring: context.pc = Address{context[Register::r11]}; break;
    }
    context[Register::rcx] = context[Register::r10];
}

void recover_vectors(Thread& thread, const Plan& plan, const Position& position) {
    for (unsigned index = 0; index < plan.borrowed(); ++index) {
        if ((position.lent_whole >> index & 1U) != 0) continue;
        const unsigned number = plan.borrowed_register(index);
        const VectorValue held = thread.context.vectors.read(number);
        VectorValue value = thread.parked[index];
        if ((position.lent >> index & 1U) != 0) {
            std::copy_n(held.begin(), 2, value.begin());
        } else if (index < plan.resident()) {
            std::copy_n(held.begin(), plan.bank_lanes(), &thread.lanes[index * plan.bank_lanes()]);
        }
        thread.context.vectors.write(number, value);
    }
}

}  // namespace

void borrow_registers(Thread& thread, const Plan& plan, const Tally& pending) {
    thread.saved_r10 = thread.context[Register::r10];
    thread.saved_r11 = thread.context[Register::r11];
    if (plan.keeps_runs_in_r10()) thread.context[Register::r10] = value_of(thread.runs);
    for (unsigned lane = 0; lane < pending.size(); ++lane) {
        thread.lanes[lane] -= static_cast<std::uint64_t>(pending[lane]);
    }
    for (unsigned index = 0; index < plan.borrowed(); ++index) {
        const unsigned number = plan.borrowed_register(index);
        thread.parked[index] = thread.context.vectors.read(number);
        VectorValue counters{};
        std::copy_n(&thread.lanes[index * plan.bank_lanes()], plan.bank_lanes(), counters.begin());
        thread.context.vectors.write(number, counters);
    }
}

void recover(Thread& thread, const Plan& plan, const Position& position) {
    recover_general_registers(thread, position);
    if ((position.taken & bit_of(Register::r10)) != 0)
        thread.context[Register::r10] = thread.saved_r10;
    if ((position.taken & bit_of(Register::r11)) != 0)
        thread.context[Register::r11] = thread.saved_r11;
    recover_vectors(thread, plan, position);
    for (unsigned lane = 0; lane < position.pending.size(); ++lane) {
        thread.lanes[lane] += static_cast<std::uint64_t>(position.pending[lane]);
    }
}

}  // namespace tallis::translator
