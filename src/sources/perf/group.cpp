#include "sources/perf/group.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <string>
#include <system_error>

namespace tallis::sources::perf {
namespace {

constexpr core::Reason unreadable{
    "the kernel's counter could not be read",
    "do not close descriptors that the program did not open while a set exists"};
constexpr core::Reason no_counter{
    "the PMU had too few counters free: other sets, programs or the NMI watchdog hold some",
    "count fewer events at once, or turn on multiplexing"};

// A group reads as: the number of members, the time enabled, the time running, then each count.
constexpr std::size_t header_words = 3;

[[noreturn]] void raise_misfit(const GroupPlan& plan) {
    core::Refusal{Status::conflict,
                  "these " + std::to_string(plan.members.size()) +
                      " events do not fit the PMU's counters together",
                  "count fewer at once, or let them take turns: multiplexing, and smaller {groups}"}
        .raise();
}

}  // namespace

std::optional<Group> Group::open(const GroupPlan& plan, Place place) {
    Group group{plan};
    for (const Member& member : plan.members) {
        const int leader = group.members_.empty() ? -1 : group.members_[0].descriptor.number();
        core::Descriptor descriptor = open_event(member.attributes, place, leader);
        if (!descriptor) {
            if (errno == ESRCH) return std::nullopt;
            if (errno == EINVAL && leader >= 0 && plan.kind == Kind::core) raise_misfit(plan);
            explain_failure(errno, member.attributes, place, paranoia()).raise();
        }
        group.members_.push_back({.event = member.event, .descriptor = std::move(descriptor)});
    }
    group.map_pages();
    return group;
}

void Group::require_fit(const GroupPlan& plan) {
    if (plan.kind != Kind::core || plan.members.size() < 2) return;
    // Arm's driver leaves a disabled leader out of its check.
    GroupPlan trial = plan;
    trial.read_in_user_space = false;
    for (Member& member : trial.members)
        member.attributes.disabled = member.attributes.pinned = false;
    open(trial, {});
}

void Group::map_pages() {
    has_pages_ = plan_->read_in_user_space;
    for (std::size_t index = 0; index < members_.size(); ++index) {
        const bool samples = plan_->members[index].attributes.sample_period != 0;
        if (!samples && !plan_->read_in_user_space) continue;
        Opened& member = members_[index];
        member.mapping = Mapping{member.descriptor, samples ? 1U : 0U};
        member.page = member.mapping.page();
        if (member.page != nullptr) continue;
        has_pages_ = false;
        if (!samples) continue;
        core::Refusal{Status::system,
                      "cannot map a ring for overflows: " + std::generic_category().message(errno),
                      "raise kernel.perf_event_mlock_kb, or `ulimit -l`"}
            .raise();
    }
}

bool Group::read_pages(std::uint64_t* counts) const noexcept {
    for (const Opened& member : members_)
        if (!read_from_page(*member.page, *counts++, read_counter_register)) return false;
    return true;
}

void Group::add_to(std::span<core::Sample> samples, bool may_use_pages) const noexcept {
    std::array<std::uint64_t, header_words + core::most_counters> words;
    const std::size_t size = members_.size();
    const bool from_pages = has_pages_ && may_use_pages && read_pages(&words[header_words]);
    if (!from_pages && !(read_words(members_[0].descriptor, {words.data(), header_words + size}) &&
                         words[0] == size)) {
        for (const Opened& member : members_)
            samples[member.event].missed = errno == 0 ? &no_counter : &unreadable;
        return;
    }
    add_group_reading(*plan_, words.data(), samples);
}

void add_group_reading(const GroupPlan& plan, const std::uint64_t* words,
                       std::span<core::Sample> samples) noexcept {
    const Timing timing = plan.timing;
    const std::uint64_t running = timing == Timing::none ? 0 : words[2];
    const std::uint64_t enabled = timing == Timing::both           ? words[1]
                                  : timing == Timing::running_only ? 0
                                                                   : running;
    for (std::size_t index = 0; index < plan.members.size(); ++index) {
        const Member& member = plan.members[index];
        const std::uint64_t count = words[header_words + index];
        core::Sample& sample = samples[member.event];
        sample.count += member.scale == 1 ? count
                                          : static_cast<std::uint64_t>(std::llround(
                                                static_cast<long double>(count) * member.scale));
        sample.enabled_ns += enabled;
        sample.running_ns += running;
    }
}

}  // namespace tallis::sources::perf
