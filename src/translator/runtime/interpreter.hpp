// Runs one instruction at a time, for those that a fragment cannot hold.
#pragma once

#include "translator/decode/instruction.hpp"
#include "translator/runtime/thread.hpp"

namespace tallis::translator {

// Runs the instruction at the thread's PC, unless something needs attention first.
Flow interpret(Thread& thread);

}  // namespace tallis::translator
