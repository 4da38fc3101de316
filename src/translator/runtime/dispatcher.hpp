// The loop that a translated thread is in whenever it is not in the code cache.
#pragma once

#include "translator/cache/block_table.hpp"
#include "translator/runtime/thread.hpp"

namespace tallis::translator {

// These run on the thread's own stack.

// Sets the thread up from its context and starting mask, and runs it. Signals must be blocked.
[[noreturn]] void begin_translating(Thread& thread);

// Runs the code at the thread's PC until it comes back. ExitReason::interrupted also means that
// nothing ran, because something needs attention.
ExitReason run_in_cache(Thread& thread, BlockKind kind);

// Goes on natively from the thread's context. Signals must be blocked.
[[noreturn]] void leave_translation(Thread& thread, SignalSet mask);

// Lets a thread that has only run natively return from a gate into the runtime.
void prepare_first_return(Thread& thread);

// Lets the thread run on natively. Returns only if a signal must be delivered first.
void give_up(Thread& thread, Problem problem);

}  // namespace tallis::translator
