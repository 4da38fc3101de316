// Brings threads that are already running into a group, and so under translation.
#pragma once

#include "translator/runtime/thread.hpp"

namespace tallis::translator {

enum class Invitees : std::uint8_t {
    caller,
    former_members,  // the caller, and those that dismiss_threads last remembered
    everyone,
};

// Returns once those threads of this process are in the group, and all but the caller translated.
Problem invite_threads(unsigned group, Invitees invitees);

// Takes this process's threads out of the group, so that they run natively unless something else
// counts them. With `remembers`, all but `forgotten` become former members. Returns whether any
// did.
bool dismiss_threads(unsigned group, const Thread* forgotten, bool remembers);

// In the signal handler of a native thread. Returns only if the thread stays native for now.
void accept_invitation(Thread& thread, SignalFrame& frame);

}  // namespace tallis::translator
