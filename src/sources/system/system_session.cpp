#include "sources/system/system_session.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <condition_variable>
#include <csignal>

#include "core/threads.hpp"
#include "io_hooks/counters.hpp"
#include "io_hooks/own_traffic.hpp"

namespace tallis::sources::system {
namespace {

using io_hooks::own_traffic;

constexpr core::Reason vanished{"its device has gone, or has stopped answering",
                                "count again once it is back"};
constexpr core::Reason went_back{"its counter was cleared, or its device was replaced",
                                 "reset the set, and count again"};
constexpr core::Reason stuck{"its counter has reached its largest value, and stays there",
                             "have root clear the port's counters, with `perfquery -R`"};
constexpr core::Reason wrapped_unseen{
    "so long passed between two reads that its counter may have wrapped around unseen",
    "read the set at least once a minute, or count with `tallis stat`, which does"};
constexpr core::Reason mixed_with_launcher{
    "the kernel adds the reads that load the translator to the command's",
    "count it without exact events, or use appio's READ_BYTES and READ_CALLS"};

std::uint64_t scaled(std::uint64_t raw, long double scale) {
    if (scale == 1) return raw;
    return static_cast<std::uint64_t>(
        std::llround(static_cast<long double>(static_cast<std::int64_t>(raw)) * scale));
}

std::uint64_t total_on_boards(std::size_t quantity) {
    std::uint64_t total = 0;
    for (const io_hooks::BoardSlot& slot :
         std::span{io_hooks::state.slots}.first(io_hooks::state.slots_used)) {
        for (const io_hooks::Counters& stripe : slot.board.load()->stripes)
            total += __atomic_load_n(&stripe.totals[quantity], __ATOMIC_RELAXED);
    }
    return total;
}

}  // namespace

const core::Reason* Odometer::advance(const Probe& probe, std::uint64_t raw, double seconds) {
    const Raw before = std::exchange(latest_, raw);
    if (probe.ceiling != 0 && raw == probe.ceiling) return &stuck;
    if (!before) return nullptr;
    if (raw < *before && probe.modulus == 0) return &went_back;
    const std::uint64_t gain = raw - *before + (raw < *before ? probe.modulus : 0);
    total_ += gain;
    const bool could_have_gained_more =
        probe.modulus != 0 && static_cast<double>(gain + probe.modulus) <= probe.fastest * seconds;
    return could_have_gained_more ? &wrapped_unseen : nullptr;
}

SystemSession::SystemSession(std::vector<Probe> probes, const core::Target& target)
    : FreeRunningSession{probes.size()},
      probes_{std::move(probes)},
      totals_(probes_.size()),
      is_translated_command_{target.command && target.translated},
      may_start_thread_{target.command || !target.attachment.empty()} {
    for (std::size_t event = 0; event < probes_.size(); ++event)
        if (probes_[event].instant) make_instant(event);
}

void SystemSession::begin_period() {
    std::ranges::fill(totals_, Total{});
    double quickest_wrap = 0;
    for (const Probe& probe : probes_) {
        if (probe.own_share != OwnShare::none && !std::exchange(watches_own_traffic_, true))
            ++own_traffic.watchers;
        if (probe.modulus == 0) continue;
        const double seconds = static_cast<double>(probe.modulus) / probe.fastest;
        if (quickest_wrap == 0 || seconds < quickest_wrap) quickest_wrap = seconds;
    }
    if (quickest_wrap == 0 || !may_start_thread_) return;

    // The thread must take no signal that is meant for the process.
    sigset_t all{};
    sigset_t before{};
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const std::unique_ptr<sigset_t, void (*)(sigset_t*)> restore{
        &before, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); }};
    const std::lock_guard guard{lock_};
    watcher_ =
        std::jthread{std::bind_front(&SystemSession::watch_wrapping, this), quickest_wrap / 4};
}

void SystemSession::watch_wrapping(const std::stop_token& stop, double seconds) {
    std::condition_variable_any never;
    std::vector<core::Sample> ignored(probes_.size());
    std::unique_lock guard{lock_};
    while (!never.wait_for(guard, stop, std::chrono::duration<double>{seconds},
                           [&] { return stop.stop_requested(); }))
        update(ignored);
}

void SystemSession::stop_watching() noexcept {
    watcher_ = {};
    if (std::exchange(watches_own_traffic_, false)) --own_traffic.watchers;
}

std::unique_lock<std::mutex> SystemSession::lock_if_watched() noexcept {
    return watcher_.joinable() ? std::unique_lock{lock_} : std::unique_lock<std::mutex>{};
}

SystemSession::OwnShares SystemSession::own_shares() noexcept {
    // The kernel adds a child's reads once it has been waited for.
    if (io_hooks::state.slots_used != 0 && !core::has_children()) {
        reads_in_children_ = total_on_boards(io_hooks::quantity::own_reads);
        bytes_in_children_ = total_on_boards(io_hooks::quantity::own_bytes);
    }
    return {0, own_traffic.bytes_read + bytes_in_children_, own_traffic.bytes_written,
            own_traffic.reads + reads_in_children_, own_traffic.writes};
}

void SystemSession::sample(std::span<core::Sample> now) noexcept {
    const auto guard = lock_if_watched();
    update(now);
}

void SystemSession::update(std::span<core::Sample> now) noexcept {
    // Taken first, as the kernel counts a read of its file after it has written the text.
    const OwnShares own = watches_own_traffic_ ? own_shares() : OwnShares{};
    std::array<Raw, core::most_counters> raws;
    const std::span all{probes_};
    for (std::size_t event = 0; event < all.size(); ++event) {
        const Probe& probe = all[event];
        const auto is_same_file = [&](const Probe& other) { return other.path == probe.path; };
        if (std::ranges::none_of(all.first(event), is_same_file))
            read_together(all.subspan(event), std::span{raws}.subspan(event));
        const Raw& raw = raws[event];
        if (!raw || probe.instant) {
            now[event] = {scaled(raw.value_or(0), probe.scale), 0, 0, raw ? nullptr : &vanished};
            if (!raw) totals_[event].missed = &vanished;
            continue;
        }
        Total& total = totals_[event];
        const Clock::time_point time = probe.modulus != 0 ? Clock::now() : Clock::time_point{};
        const std::chrono::duration<double> passed = time - std::exchange(total.read_at, time);
        if (const core::Reason* missed = total.odometer.advance(probe, *raw, passed.count()))
            total.missed = missed;
        if (is_translated_command_ &&
            (probe.own_share == OwnShare::bytes_read || probe.own_share == OwnShare::reads))
            total.missed = &mixed_with_launcher;
        now[event] = {scaled(total.odometer.total(), probe.scale) -
                          own.at(static_cast<std::size_t>(probe.own_share)),
                      0, 0, total.missed};
    }
}

void SystemSession::forget_own_misses() noexcept {
    const auto guard = lock_if_watched();
    for (Total& total : totals_) total.missed = nullptr;
}

}  // namespace tallis::sources::system
