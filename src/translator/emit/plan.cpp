#include "translator/emit/plan.hpp"

namespace tallis::translator {

void Plan::give_lanes(EventMask events) {
    for (const Event event : events - ever_in_lanes_)
        lane_of_[event] = static_cast<std::uint8_t>(lanes_++);
    in_lanes_ = in_lanes_ | events;
    ever_in_lanes_ = ever_in_lanes_ | events;
}

void Plan::add(EventMask events) {
    const EventMask modelled = events & modelled_events;
    events_ = ((events_ | events) & exact_events) | modelled;
    models::FindingSet findings = 0;
    for (const Event event : modelled) {
        findings |= measure_of(event).sum;
        lane_of_[event] = static_cast<std::uint8_t>(most_lanes + measure_index(event));
    }
    models_ = models::Needs::of(findings);

    // The cursors come first, as a register's two lowest lanes are the quickest to read.
    in_lanes_ = {};
    const bool has_profile = profile_ != ProfileKind::none;
    // A profile finds in the path where branches were taken.
    const EventMask by_direction{Event::taken_branches, Event::not_taken_branches};
    if (!modelled.empty() || (has_profile && !(events_ & by_direction).empty()))
        give_lanes({Event::path_bytes});
    if (models_.accesses()) give_lanes({Event::access_bytes});
    if (profile_ == ProfileKind::calls) give_lanes({Event::move_bytes});
    if (modelled.contains(modelled_cycles)) give_lanes({Event::ticks});
    give_lanes(events_ & exact_events);
    move_lanes_ = lanes_;
    if (!modelled.empty() || has_profile) give_lanes({Event::unfinished});
    if ((events_ & exact_events).empty()) move_lanes_ = lanes_;
}

}  // namespace tallis::translator
