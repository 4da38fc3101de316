// Makes the program's system calls, and stands in for those that would reveal or upset us.
#pragma once

#include "translator/runtime/thread.hpp"

namespace tallis::translator {

// If set, it sees each call that the program has completed.
inline void (*after_system_call)(const SystemCall& call, long result) = nullptr;

inline constexpr std::uint64_t system_call_size = 2;

// With the thread's PC at the `syscall` instruction. Leaves it there, uncounted, if a signal must
// be delivered first.
void make_system_call(Thread& thread);

// The same, without counting it. Returns false if the call must be made again.
bool try_system_call(Thread& thread, const SystemCall& call);

SystemCall call_in(const Context& context);

// The registers as they are after a system call returns.
void complete_system_call(Context& context, long result);

}  // namespace tallis::translator
