// Signals as a translated thread sees them: delivery, return, the mask and the alternate stack.
#pragma once

#include <optional>

#include "translator/runtime/thread.hpp"

namespace tallis::translator {

// Starts the program's handler for the waiting signal, or does what the default action does.
void deliver_signal(Thread& thread);

// The poke signal is never really blocked in a translated thread. These convert between the real
// mask and the one that the program sees.
SignalSet program_mask(const Thread& thread, SignalSet real);
void set_program_mask(Thread& thread, SignalSet mask);  // with every signal blocked
void release_blocked_signal(Thread& thread);

// The mask that a call such as sigsuspend puts in force while it waits.
std::optional<SignalSet> temporary_mask_of(const SystemCall& call);

// The system calls. The first returns false if a signal must be delivered before it.
bool return_from_signal(Thread& thread);
long change_program_mask(Thread& thread, SystemCall call);
long change_alternate_stack(Thread& thread, const SystemCall& call);

}  // namespace tallis::translator
