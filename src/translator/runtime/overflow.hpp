// Calls a handler each time a watched event completes its period.
#pragma once

#include "translator/runtime/thread.hpp"

namespace tallis::translator {

bool is_overflow_due(const Thread& thread);

// Calls each handler once for every period that has passed, and then sets the thread's fuel.
void call_overflow_handlers(Thread& thread);

}  // namespace tallis::translator
