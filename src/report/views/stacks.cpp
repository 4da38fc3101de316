#include "report/views/stacks.hpp"

#include "core/event_name.hpp"
#include "report/views/labels.hpp"
#include "report/views/sums.hpp"
#include "report/views/views.hpp"

namespace tallis::report {
namespace {

Stacks with_totals(Stacks stacks) {
    for (std::size_t left = stacks.nodes.size(); left > 0; --left) {
        Stacks::Node& node = stacks.nodes[left - 1];
        node.self = std::max<std::int64_t>(node.self, 0);
        node.total += node.self;
        if (node.parent != none) at(stacks.nodes, node.parent).total += node.total;
    }
    return stacks;
}

}  // namespace

Stacks call_stacks(const Recording& recording, const std::optional<std::string>& event) {
    const Profile& profile = require_profile(recording);
    const std::vector<Event> events = profiled_events(recording);
    const std::size_t column = column_of(events, event);
    require_counted(events[column]);
    Stacks stacks{events[column].name, label_of(recording, column)};
    for (const Frame& frame : frames_of(profile))
        stacks.nodes.push_back(
            {frame.parent, name_of(frame, profile), frame.calls, frame.self[column]});
    return with_totals(std::move(stacks));
}

Stacks region_stacks(const Regions& regions, const std::optional<std::string>& event) {
    const std::size_t column = column_of(regions.events, event);
    require_counted(regions.events[column]);
    Stacks stacks{regions.events[column].name, label_of(regions.events[column])};
    for (const Region& region : sum_regions(regions).rows) {
        stacks.nodes.push_back({region.parent,
                                region.name + (region.incomplete ? " (incomplete)" : ""),
                                region.calls, region.exclusive[column]});
    }
    return with_totals(std::move(stacks));
}

std::string folded_view(const Recording& recording, const ViewOptions& options) {
    const bool of_regions =
        recording.regions && (!recording.profile || options.parts == std::vector{Part::regions});
    Stacks stacks = of_regions ? region_stacks(*recording.regions, options.event)
                               : call_stacks(recording, options.event);
    std::string text;
    std::vector<const Stacks::Node*> chain;
    for (Stacks::Node& node : stacks.nodes) {
        node.name = core::printable(node.name);
        std::ranges::replace(node.name, ';', ':');
        if (node.self == 0) continue;
        for (chain = {&node}; chain.back()->parent != none;)
            chain.push_back(&at(stacks.nodes, chain.back()->parent));
        for (; !chain.empty(); chain.pop_back())
            text.append(chain.back()->name).push_back(chain.size() > 1 ? ';' : ' ');
        text.append(std::to_string(node.self)).push_back('\n');
    }
    return text;
}

}  // namespace tallis::report
