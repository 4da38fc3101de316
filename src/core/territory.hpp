// Which methods are at work in which threads.
#pragma once

#include <tallis/types.hpp>

#include <atomic>
#include <cstdint>

namespace tallis::core {

// Those of one method in one territory. A thread most often has only one, so that has a word of its
// own, which needs no locked instruction.
class Claims {
public:
    // Each returns what to give to `release`. This one is also a fence.
    std::uint64_t add() {
        further_ += (std::uint64_t{1} << half) + 1;
        return 0;
    }
    // For the one thread that adds here. Only its first is sure to be a fence.
    std::uint64_t add_own() {
        const std::uint64_t turn = turns_.load(std::memory_order_relaxed);
        if (turn % 2 != 0 || further_.load(std::memory_order_relaxed) == 0) return add();
        turns_.store(turn + 1, std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        return turn + 2;
    }
    void release(std::uint64_t next_turn) {
        if (next_turn != 0) {
            turns_.store(next_turn, std::memory_order_release);
        } else {
            --further_;
        }
    }
    [[nodiscard]] std::uint64_t open() const {
        return turns_ % 2 + static_cast<std::uint32_t>(further_);
    }
    [[nodiscard]] std::uint64_t ever_made() const { return (turns_ + 1) / 2 + (further_ >> half); }

private:
    static constexpr unsigned half = 32;

    std::atomic<std::uint64_t> turns_{0};  // odd while it is held
    // The claims ever made in its high half and the open ones in its low half, so that one atomic
    // addition keeps both.
    std::atomic<std::uint64_t> further_{0};
};

// The threads that a set counts, as far as methods go: the calling one, or for any wider scope all
// of them. The PMU would count the translator, so the two never work in one thread at once.
class Territory {
public:
    Territory() = default;
    explicit Territory(Scope scope) : record_{own_record != nullptr ? own_record : adopt_thread()} {
        if (scope != Scope::thread) record_ = &all_threads;
    }

    [[nodiscard]] bool uses(Method method) const noexcept {
        return sum([method](Record& record) { return record.claims(method).open(); }) != 0;
    }
    // In the thread that made it. False, with nothing claimed, if the other method is at work here.
    [[nodiscard]] bool claim(Method method) noexcept;
    void release(Method method) const noexcept { record_->claims(method).release(next_turn_); }

    // Changes whenever translation begins here.
    [[nodiscard]] std::uint64_t translations_begun() const noexcept {
        return sum([](Record& record) { return record.exact.ever_made(); });
    }

private:
    // Reused and never freed, so a set may outlive its thread and no reader needs a lock.
    struct alignas(64) Record {
        Claims hardware;
        Claims exact;
        std::atomic<bool> owned{true};
        Record* next = nullptr;

        Claims& claims(Method method) { return method == Method::exact ? exact : hardware; }
    };

    [[gnu::noinline]] static Record* adopt_thread();
    static Record* take_record();
    static void give_back(void* record);
    [[gnu::noinline]] static void fence_threads_that_know(Method rival) noexcept;

    template <typename Field>
    std::uint64_t sum(Field field) const noexcept;

    static Record all_threads;
    static std::atomic<Record*> records;
    [[gnu::tls_model("initial-exec")]] static constinit thread_local Record* own_record;

    Record* record_ = nullptr;
    std::uint64_t next_turn_ = 0;  // of its claim
};

template <typename Field>
std::uint64_t Territory::sum(Field field) const noexcept {
    if (record_ != &all_threads) return field(*record_) + field(all_threads);
    std::uint64_t total = 0;
    for (Record* record = records; record != nullptr; record = record->next)
        total += field(*record);
    return total;
}

// Claiming before looking means that of two rivals, at least one sees the other. A wide claim makes
// the fence for both.
inline bool Territory::claim(Method method) noexcept {
    const Method rival = method == Method::exact ? Method::hardware : Method::exact;
    if (record_ == &all_threads) {
        next_turn_ = all_threads.claims(method).add();
        fence_threads_that_know(rival);
    } else {
        next_turn_ = record_->claims(method).add_own();
    }
    if (!uses(rival)) return true;
    release(method);
    return false;
}

}  // namespace tallis::core
