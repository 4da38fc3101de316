#include "sources/appio/appio_session.hpp"

#include <algorithm>

#include "io_hooks/stream_position.hpp"
#include "sources/appio/events.hpp"
#include "sources/appio/hooking.hpp"

namespace tallis::sources::appio {
namespace {

using io_hooks::Counters;

constexpr core::Reason bound_late{"another thread bound a function of libc as the hooks went in",
                                  "reset the set and count again; that cannot happen twice"};

Counters operator-(Counters left, const Counters& right) {
    for (std::size_t index = 0; index < left.totals.size(); ++index)
        left.totals[index] -= right.totals[index];
    return left;
}

}  // namespace

AppioSession::AppioSession(std::span<const core::NativeEvent> events, core::Target target)
    : target_{std::move(target)} {
    for (const core::NativeEvent& event : events) {
        events_.push_back(event.code);
        wants_ |= wants_of(event.code);
    }
}

void AppioSession::prepare() {
    if (io_hooks::includes(wants_, io_hooks::want::times)) calibrate_clock();
    if (target_.command) return;
    hook_calls();
    if (target_.scope != Scope::thread) hook_execs();
}

void AppioSession::start() {
    prepare();
    io_hooks::settle_streams(false);
    subscription_.emplace(target_, wants_);
    subscription_->read(origin_);
    origin_ = origin_ - latest_;
}

void AppioSession::stop() noexcept {
    refresh();
    subscription_.reset();
    has_bound_late_ = mend_late_binding() || has_bound_late_;
}

void AppioSession::refresh() noexcept {
    if (!subscription_) return;
    io_hooks::settle_streams(false);
    Counters now;
    subscription_->read(now);
    latest_ = now - origin_;
}

void AppioSession::read(std::span<core::Sample> totals) noexcept {
    refresh();
    const Counters counted = latest_ - zero_;
    for (std::size_t event = 0; event < totals.size(); ++event) {
        totals[event] = sample_of(events_[event], counted);
        if (has_bound_late_) totals[event].missed = &bound_late;
    }
}

void AppioSession::rebase(std::span<core::Sample> baseline) noexcept {
    // A program that could not be hooked may still be running.
    const io_hooks::Word lost = zero_.totals[io_hooks::quantity::lost_programs];
    zero_ = latest_;
    if (subscription_) zero_.totals[io_hooks::quantity::lost_programs] = lost;
    std::ranges::fill(baseline, core::Sample{});
}

char* const* AppioSession::environment_for(const char* path, char* const* environment) {
    membership_ = subscription_->membership();
    environment_.resize(
        handover_.emplace(membership_, io_hooks::Program{path}).room_for(environment));
    return environment_.empty() ? environment : handover_->extend(environment, environment_.data());
}

void AppioSession::execute_failed() noexcept {
    handover_->take_back();
}

}  // namespace tallis::sources::appio
