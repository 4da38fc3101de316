// Passes a signal on to the program in a thread that is not being translated.
#pragma once

#include <optional>

#include "translator/runtime/thread.hpp"

namespace tallis::translator {

// `thread` is null for one that we have never met. Returns only if there is no handler to run.
void deliver_natively(Thread* thread, SignalFrame& frame);

// The call that a signal ended early. The kernel does not keep its number, so unless `number`
// gives it, it is known only where the instruction before names it, as in libc.
std::optional<SystemCall> interrupted_call(const SignalContext& context, long number = -1);

}  // namespace tallis::translator
