// What native code knows of the thread that it runs in. Not for the runtime, which has no TLS.
#pragma once

#include "translator/runtime/process.hpp"

namespace tallis::translator {

struct ThreadData {
    Thread* thread = nullptr;
    unsigned library_depth = 0;
};

// Initial-exec, since the other models may call malloc, in a signal handler too.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local ThreadData thread_data;
extern "C" [[gnu::tls_model("initial-exec"),
             gnu::visibility("hidden")]] constinit thread_local unsigned tallis_hook_depth;

// Makes the translator's state the child's own, after a fork that it did not see.
void notice_native_fork();

// Null if memory has run out.
Thread* own_thread();

// The same, or null if that would have anything to look into.
inline Thread* own_thread_if_settled() {
    Thread* thread = thread_data.thread;
    const bool is_settled = thread != nullptr && !process().has_forked() &&
                            thread->mode.load(std::memory_order_relaxed) != Mode::translated &&
                            thread->overflow_frame == nullptr;
    return is_settled ? thread : nullptr;
}

}  // namespace tallis::translator
