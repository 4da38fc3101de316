#include "translator/runtime/interpreter.hpp"

#include <mutex>

#include "translator/runtime/dispatcher.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"
#include "translator/signals/delivery.hpp"
#include "translator/signals/poke.hpp"
#include "translator/system/system_calls.hpp"

namespace tallis::translator {
namespace {

void count(Thread& thread, const Instruction& instruction) {
    count_run(thread, instruction);
    if (instruction.is_conditional() && instruction.is_counted &&
        thread.context.pc != instruction.next()) {
        count_extra(thread, instruction, Event::not_taken_branches, -1);
        count_extra(thread, instruction, Event::taken_branches, 1);
    }
}

// The processor runs the original, with the program's own GS, and the trap flag brings it back. If
// the instruction faults, or there is none, the kernel's signal is just the native one.
void run_in_place(Thread& thread, const Instruction& instruction) {
    Context& context = thread.context;
    const SignalSet mask = change_signal_mask(SIG_SETMASK, all_signals);
    if (thread.has_signal()) return;

    const bool is_tracing = (context.flags & flag::trap) != 0;
    SignalFrame frame =
        frame_for(context, mask & ~signal_bit(SIGTRAP), AlternateStack{thread.signal_stack()});
    frame.context.set(REG_EFL, context.flags | flag::trap);
    thread.runs_in_place = true;
    tallis_resume_natively(&frame, context.fs, context.gs);

    const std::uint64_t trap = std::exchange(thread.interrupted_flags, 0);
    if (is_tracing || (instruction.flow == Flow::pop_flags && context.pc != instruction.address))
        context.flags |= trap;
    const siginfo_t& info = thread.waiting.info;
    if (thread.has_signal() && !is_tracing && info.si_signo == SIGTRAP &&
        info.si_code == TRAP_TRACE) {
        thread.attention &= ~attention::signal;
    }
    if (thread.has_signal()) {
        thread.waiting.mask = mask;
    } else {
        change_signal_mask(SIG_SETMASK, mask);
    }

    if (context.pc == instruction.address) return;
    if (instruction.pushes_flags && !is_tracing) {
        *pointer_to(context.stack() + 1) &= static_cast<std::uint8_t>(~(flag::trap >> 8U));
    }
    if (instruction.flow == Flow::unknown) note_problem(thread, Problem::unknown_instruction);
    count(thread, instruction);
}

// In a command, an int3 is the program's own: a debugger would not have found its code.
bool is_debugged() {
    if (process().is_launched()) return false;
    const File file{"/proc/thread-self/status"};
    Text<512> status;
    status.fill([&](char* buffer, std::size_t capacity) { return file.read(buffer, capacity); });
    const std::string_view text = status.view();
    return text.find("TracerPid:") != std::string_view::npos &&
           text.find("TracerPid:\t0") == std::string_view::npos;
}

void step(Thread& thread, const Instruction& instruction) {
    const std::optional<StableWorld>& stable = process().stable;
    std::uint64_t& rax = thread.context[Register::rax];
    if (stable && instruction.flow == Flow::identify &&
        stable->identify(instruction, thread.context)) {
        thread.context.pc = instruction.next();
        count(thread, instruction);
    } else if (stable && instruction.flow == Flow::save_state &&
               !instruction.addresses_through_rax) {
        // The program has sized its buffer for the state that it was told of.
        const std::uint64_t parts = std::exchange(rax, rax & stable->state_parts());
        run_in_cache(thread, BlockKind::step);
        rax = parts;
    } else {
        run_in_cache(thread, BlockKind::step);
    }
}

}  // namespace

void redo_branch_in_place(Thread& thread, Address pc) {
    Instruction branch;
    {
        const std::lock_guard guard{process().lock()};
        process().code().read_anywhere(pc, process().plan().decode_needs(), branch);
    }
    count_run(thread, branch, -1);
    Context& context = thread.context;
    context.pc = pc;
    if (branch.is_call()) context[Register::rsp] += 8;
    if (branch.flow == Flow::near_return) context[Register::rsp] -= 8U + branch.popped_bytes;

    run_in_place(thread, branch);
    publish(thread);
}

Flow interpret(Thread& thread, bool in_place) {
    Context& context = thread.context;
    Instruction instruction;
    {
        const std::lock_guard guard{process().lock()};
        const CodeArea area = process().code().read_anywhere(
            context.pc, process().plan().decode_needs(), instruction);
        if (ProgramCode::gate_at(context.pc, area) && (context.flags & flag::trap) == 0) {
            return Flow::call;
        }
    }

    const std::uint64_t rounds_before = context[Register::rcx];
    if (instruction.flow == Flow::system_call) {
        make_system_call(thread);
    } else if (instruction.flow == Flow::breakpoint && is_debugged()) {
        // Only the debugger knows which instruction its breakpoint has replaced.
        give_up(thread, Problem::debugged);
    } else if (in_place || instruction.flow == Flow::in_place ||
               instruction.flow == Flow::unknown || (context.flags & flag::trap) != 0) {
        run_in_place(thread, instruction);
    } else {
        step(thread, instruction);
    }

    if (instruction.bytes_loaded + instruction.bytes_stored != 0) {
        std::uint64_t rounds = rounds_before - context[Register::rcx];
        if (instruction.short_counter) rounds = static_cast<std::uint32_t>(rounds);
        count_extra(thread, instruction, Event::load_bytes,
                    static_cast<std::int64_t>(rounds * instruction.bytes_loaded));
        count_extra(thread, instruction, Event::store_bytes,
                    static_cast<std::int64_t>(rounds * instruction.bytes_stored));
    }
    publish(thread);
    return instruction.flow;
}

}  // namespace tallis::translator
