#include "translator/signals/delivery.hpp"

#include <cerrno>

#include "translator/platform/program_memory.hpp"
#include "translator/runtime/dispatcher.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"
#include "translator/signals/poke.hpp"
#include "translator/system/lifecycle.hpp"

namespace tallis::translator {
namespace {

constexpr SignalSet poke_bit = signal_bit(poke_signal);

// The kernel does the killing, from the program's own context, so that a core dump shows that.
[[noreturn]] void die_by_signal(Thread& thread, const siginfo_t& info) {
    prepare_to_end_process(thread);
    raise_by_default(info);
    leave_translation(thread, ~signal_bit(info.si_signo));
}

// What the kernel does when a frame cannot be written or read.
void force_segmentation_fault(Thread& thread, SignalSet mask, bool may_be_handled) {
    thread.waiting = {.mask = mask};
    thread.waiting.info.si_signo = SIGSEGV;
    thread.waiting.info.si_code = SI_KERNEL;
    if (!may_be_handled || (mask & signal_bit(SIGSEGV)) != 0)
        die_by_signal(thread, thread.waiting.info);
    thread.attention |= attention::signal;
}

void start_handler(Thread& thread, const WaitingSignal& signal, const Action& action,
                   SignalSet mask) {
    Context& context = thread.context;
    const int number = signal.info.si_signo;
    SignalFrame frame = frame_for(context, mask, thread.program_stack);
    frame.return_address = action.restorer;
    frame.info = signal.info;
    frame.context.set(REG_EFL, context.flags | signal.resume_flag);
    frame.context.set(REG_TRAPNO, signal.trap_number);
    frame.context.set(REG_ERR, signal.error_code);
    frame.context.set(REG_CR2, signal.fault_address);
    SignalFrame* placed = push_frame(frame, vector_state_of(frame),
                                     action.has(SA_ONSTACK) ? &thread.program_stack : nullptr);
    if (placed == nullptr) {
        force_segmentation_fault(thread, signal.mask, number != SIGSEGV);
        return;
    }
    thread.program_stack.disarm_if_asked();
    thread.tracer.profile.calls.enter_handler();
    context[Register::rdi] = to_word(number);
    context[Register::rsi] = to_word(&placed->info);
    context[Register::rdx] = to_word(&placed->context);
    context[Register::rax] = 0;
    context[Register::rsp] = to_word(placed);
    context.pc = action.handler;
    context.flags &= ~(flag::direction | flag::trap);
    context.vectors.reset();
    set_program_mask(thread, action.mask_for(number, signal.temporary_mask.value_or(mask)));
}

}  // namespace

SignalSet program_mask(const Thread& thread, SignalSet real) {
    return thread.blocks_poke ? real | poke_bit : real;
}

void release_blocked_signal(Thread& thread) {
    if (thread.blocks_poke || !thread.blocked_signal) return;
    const siginfo_t info = *thread.blocked_signal;
    thread.blocked_signal.reset();
    send_to_self(info);
}

void set_program_mask(Thread& thread, SignalSet mask) {
    thread.blocks_poke = (mask & poke_bit) != 0;
    release_blocked_signal(thread);
    change_signal_mask(SIG_SETMASK, mask & ~poke_bit);
}

void deliver_signal(Thread& thread) {
    WaitingSignal signal = thread.waiting;
    thread.attention &= ~attention::signal;
    if (signal.address_is_pc) signal.info.si_addr = pointer_to(thread.context.pc);
    const int number = signal.info.si_signo;
    const SignalSet mask = program_mask(thread, signal.mask);
    if (number == poke_signal && (signal.temporary_mask.value_or(mask) & poke_bit) != 0) {
        thread.blocked_signal = signal.info;
        set_program_mask(thread, mask);
        return;
    }

    const Action action = thread.actions->take(number);
    if (action.has_handler()) {
        start_handler(thread, signal, action, mask);
        return;
    }
    // The first process of a namespace survives what it has no handler for.
    const bool is_fatal = action.is_default() && kills_by_default(number) && thread.process_id != 1;
    if (is_fatal || is_fault(signal.info)) die_by_signal(thread, signal.info);
    if (action.is_default() && !kills_by_default(number)) send_to_self(signal.info);
    set_program_mask(thread, mask);
}

bool return_from_signal(Thread& thread) {
    const SignalSet before = change_signal_mask(SIG_SETMASK, all_signals);
    if (thread.has_signal()) return false;
    const std::optional<SignalContext> saved =
        read_from_program<SignalContext>(thread.context.stack());
    if (!saved || !saved->restore(thread.context)) {
        force_segmentation_fault(thread, before, true);
        return true;
    }

    if (saved->stack.ss_sp != thread.signal_stack().ss_sp) {
        thread.program_stack.change(saved->stack, thread.context.stack());
    }
    thread.tracer.profile.calls.leave_handler();
    set_program_mask(thread, saved->mask);
    return true;
}

long change_program_mask(Thread& thread, SystemCall call) {
    const auto how = static_cast<int>(call.arguments[0]);
    const Address wanted_at{call.arguments[1]};
    std::optional<SignalSet> wanted;
    if (wanted_at != Address{}) wanted = read_from_program<SignalSet>(wanted_at);
    const SignalSet real = wanted.value_or(0) & ~poke_bit;
    if (wanted) call.arguments[1] = to_word(&real);

    const long result = tallis_program_call(call);
    if (result != 0) return result;
    if (auto* old = pointer_to<SignalSet>(Address{call.arguments[2]}))
        *old = program_mask(thread, *old);
    if (wanted && (how == SIG_SETMASK || (*wanted & poke_bit) != 0)) {
        thread.blocks_poke = how != SIG_UNBLOCK && (*wanted & poke_bit) != 0;
        release_blocked_signal(thread);
    }
    return 0;
}

long change_alternate_stack(Thread& thread, const SystemCall& call) {
    const Address wanted_at{call.arguments[0]};
    const Address old_at{call.arguments[1]};
    const stack_t old = thread.program_stack.as_seen_from(thread.context.stack());
    if (wanted_at != Address{}) {
        const std::optional<stack_t> wanted = read_from_program<stack_t>(wanted_at);
        const long result =
            wanted ? thread.program_stack.change(*wanted, thread.context.stack()) : -EFAULT;
        if (result != 0) return result;
    }
    return old_at == Address{} || write_to_program(old_at, old) ? 0 : -EFAULT;
}

std::optional<SignalSet> temporary_mask_of(const SystemCall& call) {
    constexpr long io_pgetevents = 333;
    Address mask{};
    switch (call.number) {
        case SYS_rt_sigsuspend: mask = Address{call.arguments[0]}; break;
        case SYS_ppoll: mask = Address{call.arguments[3]}; break;
        case SYS_epoll_pwait:
        case SYS_epoll_pwait2: mask = Address{call.arguments[4]}; break;
        case SYS_pselect6:
        case io_pgetevents:
            mask = read_from_program<Address>(Address{call.arguments[5]}).value_or(Address{});
            break;
        default: return std::nullopt;
    }
    return read_from_program<SignalSet>(mask);
}

}  // namespace tallis::translator
