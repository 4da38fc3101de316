#include "translator/runtime/threads.hpp"

#include <cerrno>
#include <memory>

#include "core/fence.hpp"
#include "translator/platform/processor.hpp"
#include "translator/runtime/stubs.hpp"
#include "translator/signals/poke.hpp"

namespace tallis::translator {

void fence_other_threads() {
    core::fence_other_threads([](auto... words) { return kernel(words...); });
}

bool has_ended(const Thread& thread) {
    return thread.id != 0 && kernel(SYS_tgkill, thread.process_id, thread.id.load(), 0) == -ESRCH;
}

void finish_record(Thread& thread) {
    if (Record* record = thread.record.exchange(nullptr)) {
        // One that died in the cache or in an exec stays so, as evidence.
        auto state = record->state.load();
        if (state == Record::State::settled || state == Record::State::claimed) {
            record->state.compare_exchange_strong(state, Record::State::finished);
        }
    }
}

void release(Thread& thread) {
    thread.id = 0;
    thread.in_cache = 0;
    thread.exec_arguments = {};
    thread.mode = Mode::unused;
}

Thread* Threads::find(int id) const {
    Thread* thread = by_id_[static_cast<std::size_t>(id) % most_ids];
    return thread != nullptr && thread->id == id && thread->mode != Mode::unused ? thread : nullptr;
}

void Threads::name(Thread& thread, int id) const {
    if (Thread* stale = find(id); stale != nullptr && stale != &thread) {
        finish_record(*stale);
        release(*stale);
    }
    thread.id = id;
    by_id_[static_cast<std::size_t>(id) % most_ids] = &thread;
    if (Record* record = thread.record) {
        record->process = thread.process_id;
        record->thread = id;
    }
}

// A look at a few keeps the share of unused ones small, however many there are.
Thread* Threads::find_unused() {
    for (std::uint32_t looks = std::min(all_.size(), 32U); looks > 0; --looks) {
        Thread* thread = all_[next_to_reuse_++ % all_.size()];
        if (thread->mode == Mode::unused) return thread;
    }
    // Threads that end natively do not tell us.
    for (std::uint32_t looks = std::min(all_.size(), 4U); looks > 0; --looks) {
        Thread& thread = *all_[next_to_check_++ % all_.size()];
        if (thread.mode == Mode::native && has_ended(thread)) {
            finish_record(thread);
            return &thread;
        }
    }
    return nullptr;
}

Thread* Threads::add(Mode mode, int process_id, ActionTable& actions) {
    Thread* thread = find_unused();
    if (thread != nullptr) {
        std::destroy_at(thread);
        std::construct_at(thread);
    } else {
        Mapping memory{Thread::offset_in_memory + sizeof(Thread)};
        if (!memory.is_mapped() || all_.room() == 0) return nullptr;
        const Address begin = memory.release().begin;
        kernel(SYS_mprotect, begin, page_size, PROT_NONE);
        thread =
            all_.append(std::construct_at(pointer_to<Thread>(begin + Thread::offset_in_memory)));
    }
    // Library code that the runtime calls may read a stack canary through FS.
    thread->own_fs = address_of(thread) - page_size;
    *pointer_to<Address>(thread->own_fs) = thread->own_fs;
    thread->leave = address_of(tallis_leave_cache);
    thread->call_library = address_of(tallis_call_library);
    thread->saved_parts = processor().saved_parts;
    thread->attention = attention::changes;
    thread->actions = &actions;
    thread->process_id = process_id;
    thread->serial = ++serials_;
    thread->mode = mode;
    return thread;
}

// Asks for its attention, and says whether it may be entering the cache unseen from a gate. One
// that was asked before, and has not answered, cannot be.
bool Threads::may_overlook_hold(Thread& thread) {
    const bool is_news = (thread.attention.fetch_or(attention::changes) & attention::changes) == 0;
    return is_news && thread.record == nullptr && thread.mode != Mode::unused &&
           thread.id != own_thread_id();
}

// The kernel refuses a poke while the user has too many signals queued.
bool Threads::ask_to_leave(Thread& thread) {
    thread.attention |= attention::changes;
    const auto is_in_cache = [&] { return thread.in_cache != 0; };
    for (Patience patience{500};
         is_in_cache() &&
         thread.pokes.poke_if(is_in_cache, thread.process_id, thread.id) == -EAGAIN;) {
        if (!patience.wait()) return false;
    }
    return true;
}

void Threads::wait_until_out(Thread& thread) {
    for (Patience patience{100}; thread.in_cache != 0;) {
        if (patience.wait()) continue;
        if (has_ended(thread)) thread.in_cache = 0;
        if (thread.refused_poke) thread.refused_poke = !ask_to_leave(thread);
    }
}

}  // namespace tallis::translator
