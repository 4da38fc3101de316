#include "report/views/sums.hpp"

#include <map>
#include <string_view>
#include <tuple>
#include <utility>

#include "core/event_name.hpp"

namespace tallis::report {
namespace {

RegionSums in_tree_order(RegionSums sums) {
    std::vector<std::vector<Index>> children(sums.rows.size());
    std::vector<Index> waiting;
    for (Index row = next_index(sums.rows); row-- > 0;) {
        const Index parent = at(sums.rows, row).parent;
        (parent == none ? waiting : at(children, parent)).push_back(row);
    }
    RegionSums ordered;
    while (!waiting.empty()) {
        const Index row = waiting.back();
        waiting.pop_back();
        for (const Index child : at(children, row)) {
            at(sums.rows, child).parent = next_index(ordered.rows);
            waiting.push_back(child);
        }
        ordered.rows.push_back(std::move(at(sums.rows, row)));
        ordered.firsts.push_back(at(sums.firsts, row));
    }
    return ordered;
}

}  // namespace

void add_region(Region& sum, const Region& more) {
    for (std::size_t event = 0; more.calls != 0 && event < more.minimum.size(); ++event) {
        const bool is_first = sum.calls == 0;
        sum.minimum[event] =
            is_first ? more.minimum[event] : std::min(sum.minimum[event], more.minimum[event]);
        sum.maximum[event] =
            is_first ? more.maximum[event] : std::max(sum.maximum[event], more.maximum[event]);
    }
    sum.calls += more.calls;
    sum.threads += more.threads;
    sum.unfinished += more.unfinished;
    sum.incomplete = sum.incomplete || more.incomplete;
    add_counts(sum.inclusive, more.inclusive);
    add_counts(sum.exclusive, more.exclusive);
}

std::string RegionSums::path(std::size_t row) const {
    std::vector<const Region*> chain{&rows[row]};
    while (chain.back()->parent != none) chain.push_back(&at(rows, chain.back()->parent));
    std::string text;
    for (; !chain.empty(); chain.pop_back())
        text.append(chain.back()->name).append(chain.size() > 1 ? "/" : "");
    return text;
}

RegionSums sum_regions(const Regions& regions, bool per_thread) {
    RegionSums sums;
    std::map<std::tuple<int, int, Index, std::string_view>, Index> known;
    std::vector<Index> places;
    for (const Region& region : regions.rows) {
        const Index parent = region.parent != none ? at(places, region.parent) : none;
        const auto [found, is_new] = known.try_emplace(
            {per_thread ? region.process : 0, per_thread ? region.thread : 0, parent, region.name},
            next_index(sums.rows));
        places.push_back(found->second);
        if (is_new) {
            sums.rows.emplace_back(region).parent = parent;
            sums.firsts.push_back(next_index(places) - 1);
        } else {
            add_region(at(sums.rows, found->second), region);
        }
    }
    return in_tree_order(std::move(sums));
}

std::vector<std::pair<std::size_t, std::string>> listed_regions(const RegionSums& sums,
                                                                std::string_view match) {
    std::vector<std::pair<std::size_t, std::string>> listed;
    std::vector<std::size_t> depths;
    for (const Region& region : sums.rows) {
        const std::size_t row = depths.size();
        depths.push_back(region.parent == none ? 0 : at(depths, region.parent) + 1);
        if (!core::name_contains(region.name, match)) continue;
        const std::string name =
            match.empty() ? std::string(2 * depths.back(), ' ') + region.name : sums.path(row);
        listed.emplace_back(row,
                            core::printable(name) + (region.incomplete ? "  (incomplete)" : ""));
    }
    return listed;
}

std::vector<Line> sum_lines(const Profile& profile) {
    const auto key = [](const Line* line) {
        return std::tie(line->function, line->source, line->line);
    };
    std::vector<const Line*> sorted;
    for (const Line& line : profile.lines) sorted.push_back(&line);
    std::ranges::stable_sort(sorted, {}, key);
    std::vector<Line> sums;
    for (const Line* line : sorted) {
        if (!sums.empty() && key(&sums.back()) == key(line))
            add_counts(sums.back().self, line->self);
        else
            sums.push_back(*line);
    }
    return sums;
}

std::vector<InlinedSum> sum_inlined(const Profile& profile) {
    const Counts zeros(profile.events.size());
    std::vector<InlinedSum> sums;
    while (sums.size() < profile.inlined_names.size())
        sums.push_back({next_index(sums), zeros, zeros});
    std::vector<const Line*> latest(sums.size());
    for (const Line& line : profile.lines) {
        for (Index call = line.inlining; call != none; call = at(profile.inlinings, call).parent) {
            const Index name = at(profile.inlinings, call).name;
            if (call == line.inlining) add_counts(at(sums, name).self, line.self);
            if (std::exchange(at(latest, name), &line) != &line)
                add_counts(at(sums, name).total, line.self);
        }
    }
    return sums;
}

Counts sum_profile(const Profile& profile) {
    Counts sum(profile.events.size());
    for (const Function& function : profile.functions) add_counts(sum, function.self);
    return sum;
}

std::vector<Frame> frames_of(const Profile& profile) {
    if (!profile.frames.empty()) return profile.frames;
    std::vector<Frame> roots;
    for (const Function& function : profile.functions)
        roots.push_back({none, next_index(roots), 0, function.self});
    return roots;
}

}  // namespace tallis::report
