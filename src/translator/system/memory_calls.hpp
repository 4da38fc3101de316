// Retires translations when a system call changes the memory that they came from.
#pragma once

#include <sys/syscall.h>

#include <array>

#include "translator/platform/kernel.hpp"

namespace tallis::translator {

inline constexpr std::array<long, 8> memory_calls{SYS_mmap,   SYS_mprotect, SYS_pkey_mprotect,
                                                  SYS_munmap, SYS_mremap,   SYS_madvise,
                                                  SYS_shmat,  SYS_shmdt};

bool may_change_code(const SystemCall& call);

// Makes the call through `make`. Takes the translator's lock, but not across the call.
long change_memory(const SystemCall& call, long (*make)(const SystemCall&));

// open or openat. Through /proc/self/mem, any code can be rewritten at any time.
long open_file(const SystemCall& call);

}  // namespace tallis::translator
