#include "translator/library_call.hpp"

#include "translator/cache/gates.hpp"
#include "translator/region/own_thread.hpp"
#include "translator/runtime/stubs.hpp"

using namespace tallis::translator;  // NOLINT(google-build-using-namespace): C names are global

extern "C" TALLIS_GATE void tallis_private_add_gates(const char* begin, const char* end) {
    gates().add({address_of(begin), address_of(end)});
}

extern "C" TALLIS_GATE void tallis_private_enter_library() {
    ++thread_data.library_depth;
}

// A thread that came natively and is now counted returns through us, and so into the cache.
extern "C" TALLIS_GATE void tallis_private_leave_library(void** return_slot) {
    // From here on an invitation is put off, since the thread might already be past the check.
    const unsigned depth = --thread_data.library_depth;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    Thread* thread = thread_data.thread;
    if (depth == 0 && thread != nullptr &&
        thread->mode.load(std::memory_order_relaxed) == Mode::native &&
        (thread->regions.any() || is_counted(*thread))) {
        thread->context.gs = gs_base();
        thread->mode.store(Mode::library, std::memory_order_release);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        set_gs_base(address_of(thread));
        thread->return_address = address_of(*return_slot);
        *return_slot = pointer_to(address_of(tallis_library_return));
        if (!thread->has_signal_stack) thread->attention |= attention::changes;
    }
}
