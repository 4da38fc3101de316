#include "translator/signals/frame.hpp"

#include <cerrno>
#include <cstring>

#include "translator/platform/program_memory.hpp"

namespace tallis::translator {
namespace {

constexpr std::array<int, 16> frame_order{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                          REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                          REG_R12, REG_R13, REG_R14, REG_R15};

constexpr std::uint64_t user_code_segment = 0x33;
constexpr std::uint64_t user_stack_segment = 0x2b;
constexpr std::uint64_t has_xstate_and_stack_segment = 7;

constexpr int auto_disarm = static_cast<int>(1U << 31U);  // SS_AUTODISARM
constexpr std::size_t smallest_stack = 2048;

}  // namespace

bool SignalContext::is_64_bit() const {
    return (get(REG_CSGSFS) & 0xffffU) == user_code_segment;
}

void SignalContext::take_registers(const Context& context) {
    for (std::size_t index = 0; index < frame_order.size(); ++index) {
        set(frame_order[index], context.registers[index]);
    }
    set(REG_RIP, value_of(context.pc));
    set(REG_EFL, context.flags);
    set(REG_CSGSFS, user_code_segment | user_stack_segment << 48U);
}

bool SignalContext::restore(Context& context) const {
    for (std::size_t index = 0; index < frame_order.size(); ++index) {
        context.registers[index] = get(frame_order[index]);
    }
    context.pc = pc();
    context.flags = (get(REG_EFL) & flag::changeable) | (context.flags & ~flag::changeable);
    return context.vectors.load_signal_state(address_of(machine.fpregs));
}

AlternateStack::AlternateStack(const stack_t& stack) {
    if (stack.ss_size == 0) return;
    stack_ = {stack.ss_sp, stack.ss_flags & auto_disarm, stack.ss_size};
}

AddressRange AlternateStack::range() const {
    return {address_of(stack_.ss_sp), address_of(stack_.ss_sp) + stack_.ss_size};
}

bool AlternateStack::is_in_use(Address stack_pointer) const {
    return (stack_.ss_flags & auto_disarm) == 0 && range().contains(stack_pointer - 1);
}

stack_t AlternateStack::as_seen_from(Address stack_pointer) const {
    stack_t seen = stack_;
    if (is_in_use(stack_pointer)) seen.ss_flags |= SS_ONSTACK;
    return seen;
}

long AlternateStack::change(const stack_t& stack, Address stack_pointer) {
    const int mode = stack.ss_flags & ~auto_disarm;
    if (is_in_use(stack_pointer)) return -EPERM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE) return -EINVAL;
    if (mode != SS_DISABLE && stack.ss_size < smallest_stack) return -ENOMEM;
    *this = mode == SS_DISABLE ? AlternateStack{} : AlternateStack{stack};
    return 0;
}

void AlternateStack::disarm_if_asked() {
    if ((stack_.ss_flags & auto_disarm) != 0) *this = {};
}

SignalFrame* push_frame(const SignalFrame& frame, std::span<const std::uint8_t> vector_state,
                        const AlternateStack* alternate) {
    const Address stack_pointer{frame.context.get(REG_RSP)};
    const bool on_alternate = alternate != nullptr && alternate->is_enabled();
    const Address top = on_alternate && !alternate->is_in_use(stack_pointer - red_zone_size)
                            ? alternate->range().end
                            : stack_pointer - red_zone_size;
    const Address state = align_down(top - vector_state.size(), 64);
    const Address bottom = align_down(state - sizeof(SignalFrame), 16) - 8;
    if ((on_alternate && bottom <= alternate->range().begin) ||
        !prepare_to_write(bottom, state + vector_state.size() - bottom)) {
        return nullptr;
    }
    std::memcpy(pointer_to(state), vector_state.data(), vector_state.size());
    auto* placed = pointer_to<SignalFrame>(bottom);
    *placed = frame;
    placed->context.machine.fpregs = pointer_to<_libc_fpstate>(state);
    return placed;
}

SignalFrame frame_for(Context& context, SignalSet mask, const AlternateStack& alternate) {
    SignalFrame frame;
    frame.context.flags = has_xstate_and_stack_segment;
    frame.context.stack = alternate.setting();
    frame.context.mask = mask;
    frame.context.take_registers(context);
    frame.context.set(REG_OLDMASK, mask);
    frame.context.machine.fpregs =
        pointer_to<_libc_fpstate>(address_of(context.vectors.as_signal_state().data()));
    return frame;
}

}  // namespace tallis::translator
