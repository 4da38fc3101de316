// Makes the program's system calls, and stands in for those that would reveal or upset us.
#pragma once

#include "translator/runtime/thread.hpp"

namespace tallis::translator {

// With the thread's PC at the `syscall` instruction. Leaves it there, uncounted, if a signal must
// be delivered first.
void make_system_call(Thread& thread);

// With the PC just after a call that our invitation interrupted: carries on with it.
void resume_system_call(Thread& thread, long number);

// The registers as they are after a system call returns.
void complete_system_call(Context& context, long result);

}  // namespace tallis::translator
