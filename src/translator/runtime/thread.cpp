#include "translator/runtime/thread.hpp"

#include <sys/prctl.h>

#include "translator/runtime/process.hpp"

namespace tallis::translator {

void note_problem(Thread& thread, Problem problem) {
    thread.problem = problem;
    ++thread.problem_count;
    if (Record* record = thread.record) {
        record->problem = problem;
        ++record->problem_count;
    }
}

void note_name(Thread& thread) {
    if (Record* record = thread.record) kernel(SYS_prctl, PR_GET_NAME, record->name.data());
}

void install_signal_stack(Thread& thread) {
    const stack_t ours = thread.signal_stack();
    stack_t before{};
    if (kernel(SYS_sigaltstack, &ours, &before) != 0) return;
    if (before.ss_sp != ours.ss_sp) thread.program_stack = AlternateStack{before};
    thread.has_signal_stack = true;
}

void return_signal_stack(Thread& thread) {
    if (!thread.has_signal_stack) return;
    thread.has_signal_stack = false;
    // A handler that returned natively may have put the program's back already.
    stack_t current{};
    kernel(SYS_sigaltstack, nullptr, &current);
    if (current.ss_sp == thread.signal_stack().ss_sp) {
        kernel(SYS_sigaltstack, &thread.program_stack.setting(), nullptr);
    }
}

}  // namespace tallis::translator
