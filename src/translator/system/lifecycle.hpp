// The ways a thread or a process ends, each of which must first save the counts.
#pragma once

#include "translator/runtime/thread.hpp"

namespace tallis::translator {

// The system calls. They return only on failure, or if a signal must be delivered first.
long exit_thread(Thread& thread, const SystemCall& call);
long exit_process(Thread& thread, const SystemCall& call);
long execute_program(Thread& thread, const SystemCall& call);

// Stops the process's other threads for good, and finishes every record.
void prepare_to_end_process(Thread& thread);

// Returns once no other thread of the process is about to end this one.
void wait_while_frozen(const Thread& thread);

}  // namespace tallis::translator
