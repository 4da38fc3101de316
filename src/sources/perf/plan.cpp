#include "sources/perf/plan.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "sources/perf/places.hpp"

namespace tallis::sources::perf {
namespace {

Timing timing_of(const Encoding& encoding, std::size_t part, const core::Target& target) {
    if (encoding.kind == Kind::machine) return Timing::both;
    if (encoding.kind != Kind::core) return Timing::running;
    const bool migrates = target.attachment.cpus.empty();
    // Times cannot tell a wait for a counter from a spell on another type of core.
    if (encoding.one_core_type && migrates) return Timing::none;
    const bool hybrid = encoding.parts.size() > 1;
    // The kernel does not tell the parent of a pinned event that failed in a child; times do.
    if (!target.multiplex && (hybrid || !inherits(target))) return Timing::none;
    return part > 0 && migrates ? Timing::running_only : Timing::both;
}

// Equal for the events that share a group.
using GroupKey = std::tuple<int, std::vector<int>, std::size_t, std::size_t, bool>;

GroupKey key_of(const EncodedEvent& event, std::size_t index, std::size_t part,
                const core::Target& target) {
    const Encoding& encoding = event.encoding;
    const bool on_core = encoding.kind == Kind::core;
    // When events take turns, a group of one fits whichever counters others have left.
    const bool alone = on_core ? target.multiplex && event.group == 0
                               : encoding.kind != Kind::software || event.period != 0;
    const int order = on_core ? 2 : static_cast<int>(encoding.kind != Kind::software);
    if (alone) return {order, encoding.parts[part].cpus, index + 1, part, false};
    if (!on_core || !target.multiplex) return {order, encoding.parts[part].cpus, 0, 0, false};
    return {order, encoding.parts[part].cpus, 0, event.group, encoding.one_core_type};
}

void settle(GroupPlan& plan, const core::Target& target) {
    const bool samples = plan.members.front().attributes.sample_period != 0;
    plan.runs_on = plan.kind == Kind::software && target.is_calling_thread() && !samples;
    plan.read_in_user_space =
        plan.kind == Kind::core && plan.timing == Timing::none && target.is_calling_thread();
    for (Member& member : plan.members) {
        perf_event_attr& attributes = member.attributes;
        const bool leads = &member == &plan.members.front();
        const bool follows_threads = plan.kind != Kind::machine;
        attributes.read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        attributes.disabled = leads;
        attributes.pinned = leads && plan.timing == Timing::none;
        attributes.inherit = follows_threads && inherits(target);
        // A command's events are opened, disabled, on the thread that forks it. The child inherits
        // them and its exec enables only its own, so the two need no handshake.
        attributes.enable_on_exec =
            leads && follows_threads && target.command && !target.joins_command();
        if (plan.read_in_user_space) ask_for_user_access(attributes);
    }
}

}  // namespace

perf_event_attr attributes_of(const Encoding& encoding, const Part& part, core::Modes modes) {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = part.type;
    attributes.config = part.configs[0];
    attributes.config1 = part.configs[1];
    attributes.config2 = part.configs[2];
    attributes.bp_type = part.breakpoint_type;
    attributes.disabled = true;
    if (encoding.unfiltered) return attributes;
    attributes.exclude_user = modes == core::Modes::kernel;
    attributes.exclude_kernel = !includes_kernel(modes) && !encoding.in_kernel;
    // Arm's breakpoints and some of its PMUs want this to match.
    attributes.exclude_hv = attributes.exclude_kernel;
    return attributes;
}

void ask_for_user_access([[maybe_unused]] perf_event_attr& attributes) {
#if defined(__aarch64__)
    attributes.config1 |= 2;  // the driver's `rdpmc` field; x86 has no need to ask
#endif
}

std::vector<GroupPlan> plan_groups(std::span<const EncodedEvent> events,
                                   const core::Target& target) {
    std::map<GroupKey, GroupPlan> groups;
    for (std::size_t index = 0; index < events.size(); ++index) {
        const EncodedEvent& event = events[index];
        const Encoding& encoding = event.encoding;
        for (std::size_t part = 0; part < encoding.parts.size(); ++part) {
            GroupPlan& plan = groups[key_of(event, index, part, target)];
            plan.kind = encoding.kind;
            plan.timing = timing_of(encoding, part, target);
            plan.cpus = encoding.parts[part].cpus;
            plan.members.push_back({index,
                                    attributes_of(encoding, encoding.parts[part], event.modes),
                                    encoding.scale});
            plan.members.back().attributes.sample_period = event.period;
        }
    }
    std::vector<GroupPlan> plans;
    for (auto& [key, plan] : groups) {
        settle(plan, target);
        plans.push_back(std::move(plan));
    }
    return plans;
}

}  // namespace tallis::sources::perf
