// What native code knows of the thread that it runs in. Not for the runtime, which has no TLS.
#pragma once

#include "translator/runtime/thread.hpp"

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

}  // namespace tallis::translator
