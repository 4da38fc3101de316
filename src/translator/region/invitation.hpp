// Brings threads that are already running into a group, and so under translation.
#pragma once

#include "translator/runtime/thread.hpp"

namespace tallis::translator {

// Needs the translator's lock, and the thread out of the cache.
void join_group(Thread& thread, unsigned group);

// Returns when every thread of the process is translated, or will be once it leaves the library.
Problem invite_all_threads(unsigned group);

// In the signal handler of a native thread. Returns only if the thread stays native for now.
void accept_invitation(Thread& thread, SignalFrame& frame);

}  // namespace tallis::translator
