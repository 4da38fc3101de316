#include "sources/sde/sde_session.hpp"

#include <algorithm>
#include <bit>

namespace tallis::sources::sde {
namespace {

constexpr core::Reason not_exported{"nothing in the program has exported an event of that name",
                                    "check the name, and that its library has been set up"};
constexpr core::Reason withdrawn{"its library withdrew it while the set was running",
                                 "stop the set before the library shuts down"};
constexpr core::Reason late_group{"it became a group only after the set had started",
                                  "start the set once its library has been set up"};
constexpr core::Reason cannot_overflow{
    "it has an overflow handler, but its library keeps the value, so Tallis never sees it change",
    "put the handler on a counter that the library increments through Tallis or libsde"};

double real(std::int64_t bits) {
    return std::bit_cast<double>(bits);
}

}  // namespace

void Follower::find_members() {
    for (Follower& member : members_)
        member.is_in_group_ =
            std::ranges::count(event_->members, member.event_) != 0 && member.event_->is_exported();
    for (tallis_export* member : event_->members) {
        if (member->is_exported() && std::ranges::count(members_, member, &Follower::event_) == 0)
            members_.emplace_back(*member);
    }
    for (Follower& member : members_) member.find_members();
}

std::int64_t Follower::sum(std::int64_t left, std::int64_t right, int sign) const {
    if ((flags_ & TALLIS_EXPORT_REAL) != 0)
        return std::bit_cast<std::int64_t>(real(left) + sign * real(right));
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) +
                                     static_cast<std::uint64_t>(right) *
                                         static_cast<std::uint64_t>(sign));
}

std::optional<std::int64_t> Follower::poll(bool makes_objects) noexcept {
    const tallis_export::Use use{*event_};
    if (event_->generation != generation_) return std::nullopt;
    flags_ = event_->flags;
    combination_ = event_->combination;
    if ((flags_ & TALLIS_EXPORT_OBJECT) != 0 && !makes_objects) return 0;
    return event_->read != nullptr ? event_->read(event_->data) : event_->held.load();
}

void Follower::start() noexcept {
    // One that is not exported yet counts from 0 once it is.
    generation_ = event_->generation | 1U;
    const std::int64_t now = poll(false).value_or(0);
    origin_ = sum(now, latest_, -1);
    is_running_ = has_run_ = true;
    if ((flags_ & TALLIS_EXPORT_INSTANT) != 0) missed_ = nullptr;
    for (Follower& member : members_)
        if (member.is_in_group_) member.start();
}

void Follower::stop() noexcept {
    if (!is_running_) return;
    missed_ = read(false).missed;
    is_running_ = false;
    for (Follower& member : members_) member.stop();
}

core::Sample Follower::read(bool makes_objects) noexcept {
    const core::Reason* missed = missed_;
    if (!has_run_) generation_ = event_->generation | 1U;
    if (is_running_ || !has_run_ || (flags_ & TALLIS_EXPORT_OBJECT) != 0) {
        const std::optional<std::int64_t> now = poll(makes_objects);
        if (!now) missed = event_->generation < generation_ ? &not_exported : &withdrawn;
        const bool is_level = (flags_ & (TALLIS_EXPORT_INSTANT | TALLIS_EXPORT_OBJECT)) != 0;
        if (now && (is_level || is_running_)) latest_ = is_level ? *now : sum(*now, origin_, -1);
    }
    if (combination_ && missed == nullptr) return combine();
    const bool is_total = (flags_ & (TALLIS_EXPORT_INSTANT | TALLIS_EXPORT_OBJECT)) == 0;
    return {static_cast<std::uint64_t>(is_total ? sum(latest_, zero_, -1) : latest_), 0, 0, missed};
}

core::Sample Follower::combine() noexcept {
    std::optional<std::int64_t> value;
    const core::Reason* missed = members_.empty() && has_run_ ? &late_group : nullptr;
    for (Follower& member : members_) {
        if (!member.is_in_group_) continue;
        const core::Sample sample = member.read(false);
        const auto next = static_cast<std::int64_t>(sample.count);
        if (sample.missed != nullptr) missed = sample.missed;
        const bool is_less =
            value &&
            ((flags_ & TALLIS_EXPORT_REAL) != 0 ? real(next) < real(*value) : next < *value);
        if (value && combination_ == TALLIS_COMBINE_SUM)
            value = sum(*value, next);
        else if (!value || is_less == (combination_ == TALLIS_COMBINE_MIN))
            value = next;
    }
    return {static_cast<std::uint64_t>(value.value_or(0)), 0, 0, missed};
}

void Follower::forget_misses() noexcept {
    // A stopped level has nothing to show but what it missed.
    if (is_running_ || (flags_ & TALLIS_EXPORT_INSTANT) == 0) missed_ = nullptr;
    for (Follower& member : members_) member.forget_misses();
}

void Follower::rebase() noexcept {
    zero_ = sum(latest_, std::exchange(written_, 0), -1);
    for (Follower& member : members_) member.rebase();
}

void Follower::write(std::int64_t value) noexcept {
    const tallis_export::Use use{*event_};
    if (!event_->is_exported()) return;
    if (event_->write != nullptr) event_->write(event_->data, value);
    if ((event_->flags & TALLIS_EXPORT_REAL) != 0) written_ = value;
}

SdeSession::SdeSession(std::span<const core::NativeEvent> events) {
    const std::lock_guard guard{registry().lock};
    for (const core::NativeEvent& event : events)
        followers_.emplace_back(registry().events[event.code.spelling]);
}

SdeSession::~SdeSession() {
    for (Handler& handler : handlers_) {
        if (handler.place == nullptr) continue;
        tallis_export& event = followers_[handler.event].event();
        *handler.place = nullptr;
        --event.watch_count;
        event.wait_for_users();
    }
}

void SdeSession::call_every(std::size_t event, std::uint64_t period,
                            const core::OverflowCallback& callback) {
    Handler& handler = handlers_.emplace_back();
    handler.watch.period = period;
    handler.watch.callback = callback;
    handler.event = event;
    tallis_export& exported = followers_[event].event();
    for (std::atomic<Watch*>& place : exported.watches) {
        if (Watch* free = nullptr; !place.compare_exchange_strong(free, &handler.watch)) continue;
        handler.place = &place;
        ++exported.watch_count;
        return;
    }
    core::Refusal{Status::conflict, "the event has as many overflow handlers as it can hold",
                  "remove one from another set"}
        .raise();
}

void SdeSession::start() {
    {
        const std::lock_guard guard{registry().lock};
        for (Follower& follower : followers_) follower.find_members();
    }
    for (Follower& follower : followers_) follower.start();
    for (Handler& handler : handlers_) handler.watch.is_running = true;
}

void SdeSession::stop() noexcept {
    for (Handler& handler : handlers_) handler.watch.is_running = false;
    for (Follower& follower : followers_) follower.stop();
}

void SdeSession::read(std::span<core::Sample> totals, bool makes_objects) noexcept {
    for (std::size_t event = 0; event < totals.size(); ++event)
        totals[event] = followers_[event].read(makes_objects);
    for (const Handler& handler : handlers_) {
        tallis_export& event = followers_[handler.event].event();
        const tallis_export::Use use{event};
        if (event.is_exported() && (event.read != nullptr || event.combination))
            totals[handler.event].missed = &cannot_overflow;
    }
}

void SdeSession::forget_misses() noexcept {
    for (Follower& follower : followers_) follower.forget_misses();
}

void SdeSession::rebase(std::span<core::Sample> baseline) noexcept {
    for (Follower& follower : followers_) follower.rebase();
    std::ranges::fill(baseline, core::Sample{});
}

}  // namespace tallis::sources::sde
