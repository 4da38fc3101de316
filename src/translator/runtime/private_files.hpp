// Opens files without taking a descriptor number that another thread of the program expects.
#pragma once

#include <cstddef>

namespace tallis::translator {

// Of this process, or 0 if /proc does not tell.
std::size_t thread_count();

// In a process with several threads, `work` runs in a short-lived one that has a descriptor table
// of its own, and 64 KiB of the caller's stack.
void with_private_files(void (*work)(void*), void* data);

template <typename Work>
void with_private_files(Work work) {
    with_private_files([](void* data) { (*static_cast<Work*>(data))(); }, &work);
}

}  // namespace tallis::translator
