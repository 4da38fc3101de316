// The costly half of a fence between threads, for when the other half is on a hot path.
#pragma once

#include <linux/membarrier.h>
#include <sys/syscall.h>

#include <ctime>

namespace tallis::core {

// As if every other thread of the process had just run a fence, so that they need only keep the
// compiler from reordering. `call` makes a system call: the translator cannot use libc's way.
template <typename Call>
void fence_other_threads(Call call) {
    const auto ask = [&](long command) { return call(SYS_membarrier, command, 0L, 0L) == 0; };
    if (ask(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return;
    // Registering takes milliseconds, so it waits for the first need.
    if (ask(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) && ask(MEMBARRIER_CMD_PRIVATE_EXPEDITED))
        return;
    // A filter refuses the call. No processor keeps a store to itself for a millisecond.
    for (timespec left{0, 1'000'000}, asked = left;
         call(SYS_nanosleep, &asked, &left) != 0 && left.tv_nsec < asked.tv_nsec; asked = left) {
    }
}

}  // namespace tallis::core
