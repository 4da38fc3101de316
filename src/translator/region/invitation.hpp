// Brings threads that are already running into a group, and so under translation.
#pragma once

#include "translator/runtime/thread.hpp"

namespace tallis::translator {

enum class Invitees : std::uint8_t {
    caller,          // for a new group, which has no former members
    former_members,  // the caller, and those that dismiss_threads last remembered
    everyone,
};

// Returns once those threads of this process are in the group, and all but the caller translated.
Problem invite_threads(unsigned group, Invitees invitees);

// Takes this process's threads out of the group, so that they run natively unless something else
// counts them. With `remembers`, they become former members, except that `starter` does not become
// one by starting. Returns whether the group has any.
bool dismiss_threads(unsigned group, const Thread* starter, bool remembers);

// Whether any of the group's former members is still alive.
bool has_former_members(unsigned group);

// In the signal handler of a native thread. Returns only if the thread stays native for now.
void accept_invitation(Thread& thread, SignalFrame& frame);

}  // namespace tallis::translator
