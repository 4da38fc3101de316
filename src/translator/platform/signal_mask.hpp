// Sets of signals in the kernel's form, and the calling thread's mask.
#pragma once

#include <csignal>
#include <cstdint>

#include "translator/platform/kernel.hpp"

namespace tallis::translator {

using SignalSet = std::uint64_t;

inline constexpr int last_signal = 64;
inline constexpr SignalSet all_signals = ~SignalSet{0};

constexpr SignalSet signal_bit(int number) {
    return SignalSet{1} << (number - 1);
}

// Returns the mask that was in force.
inline SignalSet change_signal_mask(int how, SignalSet signals) {
    SignalSet before = 0;
    kernel(SYS_rt_sigprocmask, how, &signals, &before, sizeof(SignalSet));
    return before;
}

class SignalsBlocked {
public:
    SignalsBlocked() : before_{change_signal_mask(SIG_SETMASK, all_signals)} {}
    SignalsBlocked(const SignalsBlocked&) = delete;
    SignalsBlocked& operator=(const SignalsBlocked&) = delete;
    ~SignalsBlocked() { change_signal_mask(SIG_SETMASK, before_); }

    [[nodiscard]] SignalSet before() const { return before_; }

private:
    SignalSet before_;
};

}  // namespace tallis::translator
