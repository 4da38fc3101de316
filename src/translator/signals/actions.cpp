#include "translator/signals/actions.hpp"

#include <cerrno>
#include <mutex>

#include "translator/platform/program_memory.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"

#include "translator/signals/poke.hpp"

namespace tallis::translator {
namespace {

constexpr std::uint64_t has_restorer = 0x0400'0000;  // SA_RESTORER
constexpr std::uint64_t exposes_tag_bits = 0x800;    // SA_EXPOSE_TAGBITS
constexpr std::uint64_t kept_flags = SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK |
                                     SA_RESTART | SA_NODEFER | SA_RESETHAND | has_restorer |
                                     exposes_tag_bits;
constexpr SignalSet uncatchable = signal_bit(SIGKILL) | signal_bit(SIGSTOP);

constexpr SignalSet faults = signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) |
                             signal_bit(SIGFPE) | signal_bit(SIGTRAP);

// We need the trap to run an instruction in place, and our own checks may be misaligned.
constexpr SignalSet always_caught =
    signal_bit(poke_signal) | signal_bit(SIGTRAP) | signal_bit(SIGBUS);

Address our_handler() {
    return address_of(tallis_signal_entry);
}

void set_in_kernel(int number, const Action& action) {
    kernel(SYS_rt_sigaction, number, &action, nullptr, sizeof(SignalSet));
}

}  // namespace

bool kills_by_default(int number) {
    constexpr SignalSet harmless = signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) |
                                   signal_bit(SIGWINCH) | signal_bit(SIGSTOP) |
                                   signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU);
    return (signal_bit(number) & harmless) == 0;
}

bool is_fault(const siginfo_t& info) {
    return (signal_bit(info.si_signo) & faults) != 0 && info.si_code > 0;
}

void raise_by_default(const siginfo_t& info) {
    set_in_kernel(info.si_signo, {});
    send_to_self(info);
}

bool ActionTable::is_caught(int number) const {
    const Action& wanted = action(number);
    if (wanted.has_handler() || (signal_bit(number) & always_caught) != 0) return true;
    // A fault kills even when it is ignored.
    return catches_fatal_ &&
           (wanted.is_default() ? kills_by_default(number) : (signal_bit(number) & faults) != 0);
}

void ActionTable::install(int number) const {
    const Action& wanted = action(number);
    if (!is_caught(number)) {
        set_in_kernel(number, wanted);
        return;
    }
    const std::uint64_t kernel_flags =
        wanted.has_handler() && number != poke_signal
            ? wanted.flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT)
            : SA_RESTART;
    set_in_kernel(number, {our_handler(), kernel_flags | SA_SIGINFO | SA_ONSTACK | has_restorer,
                           address_of(tallis_signal_return), all_signals});
}

void ActionTable::adopt() {
    const std::lock_guard guard{process().action_lock()};
    for (int number = 1; number <= last_signal; ++number) {
        Action found;
        if ((signal_bit(number) & uncatchable) != 0 ||
            kernel(SYS_rt_sigaction, number, nullptr, &found, sizeof(SignalSet)) != 0 ||
            found.handler == our_handler()) {
            continue;
        }
        action(number) = found;
        if (is_caught(number)) install(number);
    }
}

long ActionTable::exchange(const SystemCall& call) {
    const auto number = static_cast<int>(call.arguments[0]);
    const Address wanted_at{call.arguments[1]};
    const Address old_at{call.arguments[2]};
    if (number < 1 || number > last_signal || (signal_bit(number) & uncatchable) != 0 ||
        call.arguments[3] != sizeof(SignalSet)) {
        return kernel(call);
    }
    std::optional<Action> wanted;
    if (wanted_at != Address{}) {
        wanted = read_from_program<Action>(wanted_at);
        if (!wanted) return -EFAULT;
    }
    std::unique_lock guard{process().action_lock()};
    const Action old = action(number);
    // A program that has read our handler by a call of its own may put it back.
    if (wanted && wanted->handler != our_handler()) {
        action(number) = {wanted->handler, wanted->flags & kept_flags, wanted->restorer,
                          wanted->mask & ~uncatchable};
    }
    if (wanted) install(number);
    guard.unlock();
    return old_at == Address{} || write_to_program(old_at, old) ? 0 : -EFAULT;
}

long ActionTable::exchange_elsewhere(const SystemCall& call) const {
    const long result = kernel(call);
    auto* old = pointer_to<Action>(Address{call.arguments[2]});
    if (result == 0 && old != nullptr && old->handler == our_handler()) {
        *old = action(static_cast<int>(call.arguments[0]));
    }
    return result;
}

Action ActionTable::take(int number) {
    const std::lock_guard guard{process().action_lock()};
    const Action taken = action(number);
    if (taken.has_handler() && taken.has(SA_RESETHAND)) {
        action(number).handler = {};
        install(number);
    }
    return taken;
}

void ActionTable::catch_fatal_signals() {
    if (!std::exchange(catches_fatal_, true)) adopt();
}

void ActionTable::before_exec() const {
    for (int number = 1; number <= last_signal; ++number) {
        if (action(number).is_ignored() && is_caught(number)) set_in_kernel(number, action(number));
    }
}

void ActionTable::after_failed_exec() const {
    for (int number = 1; number <= last_signal; ++number) {
        if (action(number).is_ignored() && is_caught(number)) install(number);
    }
}

}  // namespace tallis::translator
