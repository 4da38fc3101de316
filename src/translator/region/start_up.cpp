#include "translator/region/start_up.hpp"

#include <sys/auxv.h>

#include <mutex>

#include "translator/cache/gates.hpp"
#include "translator/library_call.hpp"
#include "translator/loader/launch.hpp"
#include "translator/region/libc_hooks.hpp"
#include "translator/region/plain_libc.hpp"
#include "translator/runtime/process.hpp"

namespace tallis::translator {
namespace {

constinit Lock start_lock;
constinit std::atomic<bool> has_started = false;
constinit bool has_hooks = false;
constinit std::atomic<int> watchers = 0;
constinit PerEvent<std::atomic<int>> modellers{};

// Just below a position-independent program, whose own code is most often what is measured. Any
// other program's data has 32-bit addresses, so the cache may as well be near the libraries.
Address cache_hint() {
    constexpr std::uint64_t distance = std::uint64_t{512} << 20U;
    const Address program{getauxval(AT_PHDR)};
    return fits_32_bits(value_of(program)) ? Address{}
                                           : align_down(program - distance, distance / 64);
}

}  // namespace

Problem start_translator() {
    if (has_started.load(std::memory_order_acquire)) return Problem::none;
    const SignalsBlocked blocked;
    const std::lock_guard guard{start_lock};
    if (has_started) return Problem::none;
    if (const Problem problem = check_machine(); problem != Problem::none) return problem;
    const Problem problem =
        Process::create(settings_from_environment().value_or(Settings{}), false, cache_hint());
    if (problem != Problem::none) return problem;
    inner_poke_mark = poke_mark + 1;
    bypass_wrappers();
    gates().add({address_of(__start_tallis_gates), address_of(__stop_tallis_gates)});
    process().actions().adopt();
    has_hooks = install_libc_hooks();
    process().actions().adopt();  // any that another thread has set meanwhile
    has_started = true;
    return Problem::none;
}

void change_watchers(int change) {
    watchers += change;
    ++demands;
}

void change_modellers(EventMask events, int change) {
    for (const Event event : events& modelled_events) modellers[event] += change;
    if (!(events & modelled_events).empty()) ++demands;
}

void plan_for(EventMask events, EventMask watched) {
    const Plan& plan = process().plan();
    const auto all_events = [&] {
        EventMask all = events;
        for (const Event event : plan.events() & modelled_events)
            if (modellers[event] != 0) all.add(event);
        return all;
    };
    const auto all_watched = [&] {
        return watchers == 0 ? EventMask{}
                             : (plan.watched() | watched) - (modelled_events - all_events());
    };
    if (process().generation() != 0 && plan.has(all_events()) && plan.watched() == all_watched()) {
        return;
    }
    const SignalsBlocked blocked;
    const std::lock_guard guard{process().lock()};
    process().count_also(all_events(), all_watched());
}

bool sees_every_change() {
    return has_hooks;
}

void catch_up() {
    if (has_hooks) return;
    const SignalsBlocked blocked;
    process().actions().adopt();
    const std::lock_guard guard{process().lock()};
    process().flush();
}

Problem open_ledger() {
    if (process().ledger() != nullptr) return Problem::none;
    const SignalsBlocked blocked;
    const std::lock_guard guard{process().lock()};
    if (process().ledger() != nullptr) return Problem::none;
    process().launcher = find_launcher();
    process().set_ledger(Ledger::create({}, process().settings()));
    return process().ledger() != nullptr ? Problem::none : Problem::no_shared_memory;
}

}  // namespace tallis::translator
