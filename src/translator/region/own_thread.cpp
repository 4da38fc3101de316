#include "translator/region/own_thread.hpp"

#include <mutex>

#include "translator/runtime/dispatcher.hpp"
#include "translator/runtime/process.hpp"
#include "translator/signals/poke.hpp"

namespace tallis::translator {

constinit thread_local ThreadData thread_data;
constinit thread_local unsigned tallis_hook_depth = 0;

namespace {

Thread* find_own_thread() {
    const SignalsBlocked blocked;
    const std::lock_guard guard{process().lock()};
    Threads& threads = process().threads();
    Thread* thread = threads.find(own_thread_id());
    if (thread == nullptr) {
        thread = threads.add(Mode::native, process().id(), process().actions());
        if (thread == nullptr) return nullptr;
        threads.name(*thread, own_thread_id());
    }
    if (thread->mode == Mode::native) {
        // It may be left from an earlier thread with this id.
        thread->has_signal_stack = false;
        prepare_first_return(*thread);
    }
    return thread;
}

// Native code is running, yet the thread never left the cache, or an overflow handler, by our ways.
bool has_escaped(const Thread& thread) {
    return thread.mode.load(std::memory_order_relaxed) == Mode::translated ||
           (thread.overflow_frame != nullptr &&
            address_of(__builtin_frame_address(0)) > address_of(thread.overflow_frame));
}

void recapture(Thread& thread) {
    const SignalSet mask = change_signal_mask(SIG_SETMASK, all_signals);
    note_problem(thread, Problem::escaped);
    thread.overflow_frame = nullptr;
    thread.mode = Mode::native;
    mark_out_of_cache(thread);
    set_gs_base(thread.context.gs);
    prepare_first_return(thread);
    const bool has_signal =
        (thread.attention.fetch_and(~attention::signal) & attention::signal) != 0;
    if (has_signal) send_to_self(thread.waiting.info);
    change_signal_mask(SIG_SETMASK, has_signal ? thread.waiting.mask : mask);
}

}  // namespace

void notice_native_fork() {
    if (!process().has_forked()) return;
    const SignalsBlocked blocked;
    const std::lock_guard guard{process().lock()};
    if (process().has_forked()) process().continue_after_fork(thread_data.thread);
}

Thread* own_thread() {
    notice_native_fork();
    Thread*& thread = thread_data.thread;
    if (thread == nullptr) thread = find_own_thread();
    if (thread != nullptr && has_escaped(*thread)) recapture(*thread);
    return thread;
}

}  // namespace tallis::translator
