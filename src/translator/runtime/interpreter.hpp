// Runs one instruction at a time, for those that a fragment cannot hold.
#pragma once

#include "translator/decode/instruction.hpp"
#include "translator/runtime/thread.hpp"

namespace tallis::translator {

// Runs the instruction at the thread's PC, unless something needs attention first.
Flow interpret(Thread& thread, bool in_place = false);

// A branch to a non-canonical address faults at the branch. This undoes the one at `pc`, which has
// just been made, and lets the processor try it.
void redo_branch_in_place(Thread& thread, Address pc);

}  // namespace tallis::translator
