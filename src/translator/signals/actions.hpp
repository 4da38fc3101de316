// The program's signal actions. The kernel holds our handler in their place.
#pragma once

#include <array>
#include <csignal>

#include "translator/platform/address.hpp"
#include "translator/platform/signal_mask.hpp"

namespace tallis::translator {

// The kernel's struct sigaction.
struct Action {
    Address handler{};
    std::uint64_t flags = 0;
    Address restorer{};
    SignalSet mask = 0;

    [[nodiscard]] bool is_default() const { return handler == Address{0}; }
    [[nodiscard]] bool is_ignored() const { return handler == Address{1}; }
    [[nodiscard]] bool has_handler() const { return !is_default() && !is_ignored(); }
    [[nodiscard]] bool has(std::uint64_t flag) const { return (flags & flag) != 0; }

    // What the handler runs with, if `blocked` was in force.
    [[nodiscard]] SignalSet mask_for(int number, SignalSet blocked) const {
        return blocked | mask | (has(SA_NODEFER) ? 0 : signal_bit(number));
    }
};

bool kills_by_default(int number);

// Whether the processor raised it, at the instruction that was running.
bool is_fault(const siginfo_t& info);

// Sets the default action, and sends the signal again.
void raise_by_default(const siginfo_t& info);

class ActionTable {
public:
    // With `catches_fatal`, a signal that would kill comes to us first, to save the counts.
    explicit ActionTable(bool catches_fatal) : catches_fatal_{catches_fatal} {}

    // Takes over every action that the kernel holds and we do not.
    void adopt();
    void catch_fatal_signals();

    // rt_sigaction, on this table.
    long exchange(const SystemCall& call);

    // The same, for a process that shares our memory and has its own actions in the kernel.
    long exchange_elsewhere(const SystemCall& call) const;

    [[nodiscard]] bool is_ignored(int number) const { return action(number).is_ignored(); }

    // For delivering the signal now, which resets a one-shot action.
    Action take(int number);

    // An exec keeps a signal ignored only if the kernel knows that it is.
    void before_exec() const;
    void after_failed_exec() const;

private:
    [[nodiscard]] Action& action(int number) { return actions_[static_cast<std::size_t>(number)]; }
    [[nodiscard]] const Action& action(int number) const {
        return actions_[static_cast<std::size_t>(number)];
    }
    [[nodiscard]] bool is_caught(int number) const;
    void install(int number) const;

    bool catches_fatal_;
    std::array<Action, last_signal + 1> actions_{};
};

}  // namespace tallis::translator
