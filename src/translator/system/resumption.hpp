// Carries on with the system call that a thread was blocked in when it was adopted.
#pragma once

#include "translator/runtime/thread.hpp"

namespace tallis::translator {

// Whether a signal that ends this call early makes it return what it has moved so far.
bool returns_partial_transfer(const SystemCall& call);

// With the PC just after the call, and its result, EINTR or a partial transfer, in rax.
void resume_system_call(Thread& thread, long number);

}  // namespace tallis::translator
