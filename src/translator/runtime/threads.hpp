// Every thread that the translator knows. Their memory is reused and never unmapped, so a signal
// handler may search without a lock.
#pragma once

#include "translator/platform/mapping.hpp"
#include "translator/runtime/thread.hpp"

namespace tallis::translator {

void fence_other_threads();

class Threads {
public:
    [[nodiscard]] bool is_mapped() const { return all_.is_mapped() && by_id_.is_mapped(); }
    [[nodiscard]] Thread* const* begin() const { return all_.begin(); }
    [[nodiscard]] Thread* const* end() const { return all_.end(); }

    [[nodiscard]] Thread* find(int id) const;

    // The rest need the translator's lock. This one is null when memory has run out.
    Thread* add(Mode mode, int process_id, ActionTable& actions);

    // Gives it an id, which a thread that ended natively may still hold.
    void name(Thread& thread, int id) const;

    // Pokes the chosen threads, and waits until none of them is in the cache. They stay out until
    // the lock is released. With `may_give_up`, one that cannot be poked is left where it is.
    template <typename Filter>
    void hold(Filter is_chosen, bool may_give_up = false) const {
        bool needs_fence = false;
        for (Thread* thread : all_) {
            if (is_chosen(*thread) && may_overlook_hold(*thread)) needs_fence = true;
        }
        if (needs_fence) fence_other_threads();
        for (Thread* thread : all_) {
            if (is_chosen(*thread)) thread->refused_poke = !ask_to_leave(*thread);
        }
        for (Thread* thread : all_) {
            if (is_chosen(*thread) && !(may_give_up && thread->refused_poke))
                wait_until_out(*thread);
        }
    }
    void hold_all() const {
        hold([](const Thread&) { return true; });
    }

private:
    static bool may_overlook_hold(Thread& thread);
    static bool ask_to_leave(Thread& thread);
    static void wait_until_out(Thread& thread);
    Thread* find_unused();

    static constexpr std::size_t most_ids = 1U << 22U;  // the kernel's limit

    Pool<Thread*> all_{1U << 18U};
    Pool<std::atomic<Thread*>> by_id_{most_ids};
    std::uint32_t next_to_reuse_ = 0;
    std::uint32_t next_to_check_ = 0;
    std::uint64_t serials_ = 0;
};

bool has_ended(const Thread& thread);
// For a thread that is gone, or is about to be.
void finish_record(Thread& thread);
void release(Thread& thread);

}  // namespace tallis::translator
