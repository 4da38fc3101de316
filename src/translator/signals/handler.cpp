#include "translator/signals/handler.hpp"

#include "translator/region/invitation.hpp"
#include "translator/region/own_thread.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"
#include "translator/signals/native_delivery.hpp"
#include "translator/signals/poke.hpp"

namespace tallis::translator {
namespace {

bool is_between(Address pc, const char* begin, const char* end) {
    return AddressRange{address_of(begin), address_of(end)}.contains(pc);
}

void keep_for_delivery(Thread& thread, SignalFrame& frame) {
    SignalContext& context = frame.context;
    if (thread.has_signal()) {
        // Library code has restored a mask that it saved before the first one came.
        send_to_self(frame.info);
    } else {
        thread.waiting = {
            .info = frame.info,
            .mask = context.mask,
            .trap_number = context.get(REG_TRAPNO),
            .error_code = context.get(REG_ERR),
            .fault_address = context.get(REG_CR2),
            .resume_flag = context.get(REG_EFL) & flag::resume,
            .address_is_pc = (is_fault(frame.info) || frame.info.si_signo == SIGSYS) &&
                             address_of(frame.info.si_addr) == context.pc()};
        thread.attention |= attention::signal;
    }
    context.mask = all_signals;
}

void divert_to_runtime(Thread& thread, SignalContext& context) {
    thread.interrupted_flags = context.get(REG_EFL) & flag::trap;
    context.set(REG_EFL, context.get(REG_EFL) & ~flag::trap);
    context.divert_to(tallis_leave_cache);
}

void take_back_from_native_step(Thread& thread, SignalFrame& frame) {
    SignalContext& context = frame.context;
    if (!context.is_64_bit()) {
        note_problem(thread, Problem::not_64_bit);
        thread.mode = Mode::native;
        context.set(REG_EFL, context.get(REG_EFL) & ~flag::trap);
        return;
    }
    if (!is_poke(frame.info)) keep_for_delivery(thread, frame);
    context.mask = all_signals;
    thread.context.pc = context.pc();
    thread.context.gs = gs_base();
    set_gs_base(address_of(&thread));
    divert_to_runtime(thread, context);
}

// By raise or abort, which must not return before the handler has run.
bool is_raised_here(const Thread& thread, const SignalFrame& frame) {
    return frame.info.si_code == SI_TKILL &&
           frame.context.get(REG_RSI) == to_word(thread.id.load()) &&
           frame.context.get(REG_RDX) == to_word(frame.info.si_signo);
}

void interrupt(Thread& thread, SignalFrame& frame) {
    SignalContext& context = frame.context;
    const Address pc = context.pc();
    const CodeCache& cache = process().cache();
    const bool in_cache = cache.range().contains(pc);
    if (is_fault(frame.info) && !in_cache && pc != address_of(tallis_called)) {
        die(Text<80>{"the translator itself raised signal ", frame.info.si_signo, " at address ",
                     value_of(pc)}
                .view());
    }
    // The program has just set the trap flag, and the instruction that trapped is ours.
    const bool begins_tracing =
        in_cache && frame.info.si_signo == SIGTRAP && frame.info.si_code == TRAP_TRACE;
    const bool is_misaligned =
        in_cache && frame.info.si_signo == SIGBUS && frame.info.si_code == BUS_ADRALN;
    if (!is_poke(frame.info) && !begins_tracing && !is_misaligned) keep_for_delivery(thread, frame);

    if (in_cache) {
        thread.exit = {is_misaligned ? ExitReason::misaligned : ExitReason::interrupted,
                       cache.offset_of(pc)};
        divert_to_runtime(thread, context);
    } else if (is_between(pc, tallis_entering, tallis_entered)) {
        context.divert_to(reinterpret_cast<const void*>(&tallis_return_to_runtime));
    } else if (is_between(pc, tallis_resuming, tallis_resumed)) {
        context.divert_to(tallis_resume_slowly);
    } else if (is_between(pc, tallis_calling, tallis_called)) {
        context.divert_to(tallis_abandon_call);
    } else if (is_poke(frame.info)) {
        thread.poked_in_call = pc == address_of(tallis_called);
        thread.attention |= attention::poked;
    }
}

}  // namespace

void tallis_on_signal(int /*number*/, siginfo_t* /*info*/, void* raw_context) {
    auto& frame =
        *pointer_to<SignalFrame>(address_of(raw_context) - offsetof(SignalFrame, context));
    notice_native_fork();
    Thread* thread = process().threads().find(own_thread_id());
    const Mode mode = thread == nullptr ? Mode::native : thread->mode.load();

    if (mode == Mode::native) {
        if (!is_poke(frame.info)) {
            deliver_natively(thread, frame);
        } else if (thread != nullptr) {
            accept_invitation(*thread, frame);
        }
    } else if (thread->runs_in_place.exchange(false)) {
        take_back_from_native_step(*thread, frame);
    } else if (mode == Mode::library && is_fault(frame.info)) {
        note_problem(*thread, Problem::escaped);
        deliver_natively(thread, frame);
    } else if (mode == Mode::library && is_raised_here(*thread, frame)) {
        deliver_natively(thread, frame);
    } else {
        interrupt(*thread, frame);
    }
}

}  // namespace tallis::translator
