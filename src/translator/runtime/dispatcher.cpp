#include "translator/runtime/dispatcher.hpp"

#include <mutex>

#include "translator/runtime/interpreter.hpp"
#include "translator/runtime/overflow.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/recover.hpp"
#include "translator/runtime/stubs.hpp"
#include "translator/signals/delivery.hpp"
#include "translator/signals/poke.hpp"
#include "translator/system/lifecycle.hpp"
#include "translator/system/resumption.hpp"
#include "translator/system/system_calls.hpp"

namespace tallis::translator {
namespace {

// A job's events may grow while it runs.
bool lacks_events() {
    return process().is_launched() &&
           !process().plan().events().covers(process().ledger()->events());
}

void take_on_events() {
    const std::lock_guard guard{process().lock()};
    process().count_also(process().ledger()->events(), process().plan().watched());
}

void take_note_of_changes(Thread& thread) {
    thread.attention &= ~attention::changes;
    bool can_trace = false;
    {
        // Whoever holds the threads also holds this lock.
        const std::lock_guard guard{process().lock()};
        thread.resume = process().resume_routine();
        can_trace = prepare_trace(thread);
    }
    if (!can_trace) {
        thread.attention |= attention::changes;
        give_up(thread, Problem::out_of_memory);
    }
    wait_while_frozen(thread);
    if (!thread.has_signal_stack) install_signal_stack(thread);
}

// A handler must not run between a call into the library being counted and being taken back.
void take_back_call_if_at_gate(Thread& thread) {
    const Address pc = thread.context.pc;
    if (thread.last_target == pc) {
        const std::lock_guard guard{process().lock()};
        const std::optional<CodeArea> area = process().code().areas().find(pc);
        if (area && ProgramCode::gate_at(pc, *area)) take_back_branch_to(thread, pc);
    }
    thread.last_target = {};
}

void abort_sequence(Thread& thread) {
    const std::lock_guard guard{process().lock()};
    if (const Sequence* sequence = process().code().sequences().find(thread.context.pc)) {
        thread.context.pc = sequence->abort;
    }
}

// Checked again once it shows as native, since whoever counts it until then sends no poke.
void leave_unless_counted(Thread& thread, SignalSet mask) {
    if (is_counted(thread)) return;
    thread.mode.exchange(Mode::native);
    if (!is_counted(thread)) leave_translation(thread, mask);
    thread.mode = Mode::translated;
}

void attend(Thread& thread) {
    if ((thread.attention & attention::poked) != 0) thread.attention &= ~attention::poked;
    if (lacks_events()) take_on_events();
    if ((thread.attention & attention::changes) != 0) take_note_of_changes(thread);
    if (thread.watch_count != 0 || thread.has_signal()) take_back_call_if_at_gate(thread);
    call_overflow_handlers(thread);
    if (thread.has_signal()) {
        abort_sequence(thread);
        deliver_signal(thread);
    }
    if (is_counted(thread)) return;

    const SignalsBlocked blocked;
    if (thread.has_signal()) return;
    leave_unless_counted(thread, program_mask(thread, blocked.before()));
}

// An overflow is near, so the rest of the block runs one instruction at a time.
void step_through_block(Thread& thread) {
    while (interpret(thread) == Flow::plain && thread.attention == 0 && !is_overflow_due(thread)) {
        const std::lock_guard guard{process().lock()};
        if (process().cache().blocks().find(thread.context.pc, BlockKind::direct) != nullptr)
            return;
    }
}

void translate(const Thread& thread, BlockKind kind) {
    const std::lock_guard guard{process().lock()};
    process().translate(thread.context.pc, kind);
}

void recover_from_library(Thread& thread) {
    recover(thread, process().plan(),
            {.stage = Stage::resuming, .lent = all_lent, .lent_whole = all_lent});
}

[[noreturn]] void dispatch(Thread& thread) {
    for (;;) {
        attend(thread);
        if ((thread.context.flags & flag::trap) != 0) {
            interpret(thread);
            continue;
        }
        switch (run_in_cache(thread, BlockKind::direct)) {
            case ExitReason::unlinked_call: translate(thread, BlockKind::call_entry); break;
            case ExitReason::missed_jump: translate(thread, BlockKind::jump_landing); break;
            case ExitReason::missed_return: translate(thread, BlockKind::return_landing); break;
            case ExitReason::system_call: make_system_call(thread); break;
            case ExitReason::interpret: interpret(thread); break;
            case ExitReason::misaligned: interpret(thread, true); break;
            case ExitReason::out_of_fuel: step_through_block(thread); break;
            default: break;
        }
    }
}

// Where a gate returns to when no dispatcher is waiting in this thread.
[[noreturn]] void first_return() {
    tallis_switch_stack(
        pointer_to<Thread>(gs_base())->stack_top(),
        [](Thread& thread) {
            recover_from_library(thread);
            mark_out_of_cache(thread);
            const SignalsBlocked blocked;
            if (thread.has_signal()) {
                thread.blocks_poke = (thread.waiting.mask & signal_bit(poke_signal)) != 0;
                dispatch(thread);
            }
            thread.starting_mask = blocked.before();
            begin_translating(thread);
        },
        *pointer_to<Thread>(gs_base()));
}

}  // namespace

void prepare_first_return(Thread& thread) {
    constexpr std::size_t callee_saved = 6;
    thread.own_stack = thread.stack_top() - (callee_saved + 2) * sizeof(Address);
    pointer_to<Address>(thread.own_stack)[callee_saved] = address_of(&first_return);
    thread.attention |= attention::changes;
}

ExitReason run_in_cache(Thread& thread, BlockKind kind) {
    CodeCache& cache = process().cache();
    const Plan& plan = cache.plan();
    const Block* block = nullptr;
    CodeOffset entry{};
    if (plan.writes_moves() && thread.attention == 0) begin_moves(thread);
    for (;;) {
        mark_in_cache(thread);
        if (thread.attention != 0 || lacks_events()) {
            mark_out_of_cache(thread);
            return ExitReason::interrupted;
        }
        block = cache.blocks().find(thread.context.pc, kind);
        if (block != nullptr) entry = block->code();
        if (entry != CodeOffset{}) break;
        mark_out_of_cache(thread);
        translate(thread, kind);
    }

    if (kind == BlockKind::direct) {
        Tally potential{plan};
        cache.blocks().load_potential(*block, potential);
        borrow_registers(thread, plan, potential);
    }
    thread.entry = cache.address(entry);
    thread.exit = {ExitReason::interrupted, entry};
    tallis_enter_cache();

    const Exit exit = thread.exit;
    const std::uint64_t generation = process().generation();
    thread.context.flags |= std::exchange(thread.interrupted_flags, 0);
    std::optional<Address> faulting_branch;
    if (exit.reason() == ExitReason::library_returned) {
        recover_from_library(thread);
    } else {
        const Position position = cache.position_at(exit.site());
        recover(thread, plan, position);
        if (plan.traces()) end_trace(thread, thread.context.pc, position);
        if (position.stage >= Stage::transferring && !is_canonical(thread.context.pc)) {
            faulting_branch =
                cache.position_at(CodeOffset{thread.last_branch & last_branch::site}).pc;
        }
    }
    mark_out_of_cache(thread);

    if (faulting_branch) {
        redo_branch_in_place(thread, *faulting_branch);
        return ExitReason::interrupted;
    }
    if (exit.reason() == ExitReason::sequence_aborted) abort_sequence(thread);
    if (exit.reason() == ExitReason::stale) {
        const std::lock_guard guard{process().lock()};
        process().retire_fragment_at(exit.site(), generation);
    }
    return exit.reason();
}

void begin_translating(Thread& thread) {
    set_gs_base(address_of(&thread));
    set_fs_base(thread.own_fs);
    leave_unless_counted(thread, thread.starting_mask);
    install_signal_stack(thread);
    set_program_mask(thread, thread.starting_mask);
    if (const long call = thread.blocked_call.exchange(-1); call >= 0)
        resume_system_call(thread, call);
    dispatch(thread);
}

void give_up(Thread& thread, Problem problem) {
    const SignalSet mask = change_signal_mask(SIG_SETMASK, all_signals);
    if (thread.has_signal()) return;
    note_problem(thread, problem);
    leave_translation(thread, program_mask(thread, mask));
}

void leave_translation(Thread& thread, SignalSet mask) {
    thread.mode = Mode::native;
    thread.blocks_poke = false;
    release_blocked_signal(thread);
    return_signal_stack(thread);
    stack_t alternate{};
    kernel(SYS_sigaltstack, nullptr, &alternate);
    const SignalFrame frame = frame_for(thread.context, mask, AlternateStack{alternate});
    tallis_resume_natively(&frame, thread.context.fs, thread.context.gs);
    first_return();
}

}  // namespace tallis::translator
