#include "translator/system/system_calls.hpp"

#include <asm/prctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include <cerrno>

#include "translator/cache/uncounted.hpp"
#include "translator/platform/program_memory.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"
#include "translator/signals/delivery.hpp"
#include "translator/system/clone.hpp"
#include "translator/system/lifecycle.hpp"
#include "translator/system/memory_calls.hpp"
#include "translator/system/memory_locking.hpp"
#include "translator/system/own_program.hpp"
#include "translator/system/sandbox.hpp"

namespace tallis::translator {
namespace {

long segment_call(Context& context, const SystemCall& call) {
    constexpr std::uint64_t end_of_user_space = 0x7fff'ffff'f000;
    const auto code = static_cast<int>(call.arguments[0]);
    Address& base = code == ARCH_SET_FS || code == ARCH_GET_FS ? context.fs : context.gs;
    switch (code) {
        case ARCH_SET_FS:
        case ARCH_SET_GS:
            if (call.arguments[1] >= end_of_user_space) return -EPERM;
            base = Address{call.arguments[1]};
            return 0;
        case ARCH_GET_FS:
        case ARCH_GET_GS: return write_to_program(Address{call.arguments[1]}, base) ? 0 : -EFAULT;
        default:
            // Translated returns would fail a shadow stack's check.
            constexpr int enable_shadow_stack = 0x5001;
            return code == enable_shadow_stack ? -EOPNOTSUPP : tallis_program_call(call);
    }
}

// The new user must still reach the ledger after an exec.
long change_user(const SystemCall& call) {
    const auto user = static_cast<unsigned>(call.arguments[call.number == SYS_setuid ? 0 : 1]);
    if (process().ledger() != nullptr && user != ~0U && kernel(SYS_geteuid) == 0) {
        process().ledger()->hand_to(user);
    }
    return tallis_program_call(call);
}

long process_control(Thread& thread, const SystemCall& call) {
    // It would catch our own calls, as we make the program's from outside its range.
    if (call.arguments[0] == PR_SET_SYSCALL_USER_DISPATCH) return -EINVAL;
    const long result = tallis_program_call(call);
    if (call.arguments[0] == PR_SET_NAME) note_name(thread);
    return result;
}

long perform(Thread& thread, SystemCall call) {
    std::optional<StableWorld>& stable = process().stable;
    if (process().is_launched()) {
        if (const std::optional<long> result = redirect_own_program(call)) return *result;
        if (installs_filter(call)) return install_filter(call);
    }
    if (stable) stable->place_mapping(call);
    if (may_change_code(call)) return change_memory(call, tallis_program_call);
    switch (call.number) {
        case SYS_rt_sigaction:
            return thread.has_signal() ? call_abandoned : thread.actions->exchange(call);
        case SYS_open:
        case SYS_creat:
        case SYS_openat:
        case SYS_openat2: return open_file(call);
        case SYS_rt_sigprocmask: return change_program_mask(thread, call);
        case SYS_sigaltstack: return change_alternate_stack(thread, call);
        case SYS_arch_prctl: return segment_call(thread.context, call);
        case SYS_mlockall: return lock_program_memory(call);
        case SYS_ptrace:
            thread.asked_for_debugger =
                thread.asked_for_debugger || call.arguments[0] == PTRACE_TRACEME;
            return tallis_program_call(call);
        case SYS_prctl: return process_control(thread, call);
        case SYS_setuid:
        case SYS_setreuid:
        case SYS_setresuid: return change_user(call);
        case SYS_clone:
        case SYS_clone3:
        case SYS_fork:
        case SYS_vfork: return clone_thread(thread, call);
        case SYS_execve:
        case SYS_execveat: return execute_program(thread, call);
        case SYS_exit: return exit_thread(thread, call);
        case SYS_exit_group: return exit_process(thread, call);
        case SYS_getrandom: return stable ? stable->get_random(call) : tallis_program_call(call);
        default: return tallis_program_call(call);
    }
}

// Counted before it is made, since it may never return.
void count_call(Thread& thread, std::int64_t amount) {
    if (is_uncounted(thread.context.pc)) return;
    Instruction call{.address = thread.context.pc,
                     .bytes{0x0f, 0x05},
                     .length = system_call_size,
                     .flow = Flow::system_call};
    call.weights.add(Event::instructions);
    call.weights.add(Event::system_calls);
    count_run(thread, call, amount);
    publish(thread);
}

// Natively, it would not have woken the thread.
bool was_woken_for_nothing(Thread& thread) {
    return thread.has_signal() ? thread.actions->is_ignored(thread.waiting.info.si_signo)
                               : thread.poked_in_call.load();
}

}  // namespace

SystemCall call_in(const Context& context) {
    using enum Register;
    return {static_cast<int>(context[rax]),
            {context[rdi], context[rsi], context[rdx], context[r10], context[r8], context[r9]}};
}

bool try_system_call(Thread& thread, const SystemCall& call) {
    if (call.number == SYS_rt_sigreturn) return return_from_signal(thread);
    thread.pokes.wait_for_pokes(thread.pokes_seen);
    if (Record* record = thread.record) record->pokes.wait_for_pokes(thread.record_pokes_seen);
    thread.poked_in_call.store(false, std::memory_order_relaxed);
    const long result = perform(thread, call);
    if (result == call_abandoned || (result == -EINTR && was_woken_for_nothing(thread)))
        return false;
    if (result == -EINTR && thread.has_signal())
        thread.waiting.temporary_mask = temporary_mask_of(call);
    if (after_system_call != nullptr) after_system_call(call, result);
    complete_system_call(thread.context, result);
    return true;
}

void complete_system_call(Context& context, long result) {
    context.pc = context.pc + system_call_size;
    context[Register::rax] = to_word(result);
    context[Register::rcx] = value_of(context.pc);
    context[Register::r11] = context.flags;
}

void make_system_call(Thread& thread) {
    count_call(thread, 1);
    if (!try_system_call(thread, call_in(thread.context))) count_call(thread, -1);
}

}  // namespace tallis::translator
