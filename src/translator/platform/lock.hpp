// A lock that needs nothing from libc. All zero bytes mean unlocked.
#pragma once

#include <linux/futex.h>

#include <atomic>
#include <climits>
#include <cstdint>

#include "translator/platform/kernel.hpp"

namespace tallis::translator {

inline void sleep_while(const std::atomic<std::uint32_t>& word, std::uint32_t value) {
    kernel(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr);
}

inline void wake(const std::atomic<std::uint32_t>& word, int sleepers = INT_MAX) {
    kernel(SYS_futex, &word, FUTEX_WAKE_PRIVATE, sleepers);
}

class Lock {
public:
    void lock() {
        std::uint32_t expected = unlocked;
        if (state_.compare_exchange_strong(expected, locked)) return;
        while (state_.exchange(contended) != unlocked) sleep_while(state_, contended);
    }
    void unlock() {
        if (state_.exchange(unlocked) == contended) wake(state_, 1);
    }

private:
    static constexpr std::uint32_t unlocked = 0;
    static constexpr std::uint32_t locked = 1;
    static constexpr std::uint32_t contended = 2;

    std::atomic<std::uint32_t> state_ = unlocked;
};

}  // namespace tallis::translator
