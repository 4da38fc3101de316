// From a session's profile of native events to that of a set's events.
#include <algorithm>
#include <numeric>

#include "core/tally.hpp"

namespace tallis::core {
namespace {

using Weights = std::vector<std::uint64_t>;

std::vector<std::uint64_t> weighed(const std::vector<std::uint64_t>& counts, std::size_t width,
                                   std::span<const Weights> events) {
    std::vector<std::uint64_t> sums;
    sums.reserve(counts.size() / width * events.size());
    for (std::size_t item = 0; item < counts.size(); item += width) {
        for (const Weights& weights : events)
            sums.push_back(std::inner_product(weights.begin(), weights.end(), &counts[item], 0UL));
    }
    return sums;
}

}  // namespace

std::vector<std::uint64_t> Tally::weights_of(const Slot& slot, const Part& part) {
    const std::vector<Step> steps =
        slot.steps.empty()
            ? std::vector{Step{Operation::term, static_cast<std::int64_t>(slot.counter)}}
            : slot.steps;
    const auto is_foreign = [&](const Step& step) {
        return step.operation == Operation::term &&
               static_cast<std::size_t>(step.operand) - part.first >= part.count;
    };
    if (!is_additive(steps) || std::ranges::any_of(steps, is_foreign)) return {};
    Weights weights;
    for (std::size_t counter = part.first; counter < part.first + part.count; ++counter) {
        const auto weight = evaluate(steps, [&](std::size_t term) { return term == counter; });
        if (!weight) return {};
        weights.push_back(static_cast<std::uint64_t>(*weight));
    }
    return weights;
}

SetProfile Tally::take_profile() {
    for (std::size_t left = parts_.size(); left > 0; --left) {
        const Part& part = parts_[left - 1];
        std::optional<Profile> found = part.session->take_profile();
        if (!found) continue;
        SetProfile set{.profile = std::move(*found)};
        Profile& profile = set.profile;
        std::vector<Weights> events;
        std::vector<std::uint64_t> samples;
        for (std::size_t event = 0; event < slots_.size(); ++event) {
            Weights weights = weights_of(slots_[event], part);
            if (weights.empty()) continue;
            std::uint64_t taken = 0;
            for (std::size_t term = 0; term < profile.samples.size(); ++term)
                taken += weights[term] != 0 ? profile.samples[term] : 0;
            if (!profile.samples.empty() && taken == 0) continue;
            if (taken != 0) samples.push_back(taken);
            set.events.push_back(event);
            events.push_back(std::move(weights));
        }
        if (events.size() != 1 || events[0] != Weights{1}) {
            profile.place_counts = weighed(profile.place_counts, part.count, events);
            profile.frame_counts = weighed(profile.frame_counts, part.count, events);
        }
        profile.events = events.size();
        profile.samples = std::move(samples);
        return set;
    }
    return {};
}

}  // namespace tallis::core
