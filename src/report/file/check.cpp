// What a file must satisfy beyond its types.
#include <algorithm>
#include <cmath>
#include <functional>

#include "report/file/json.hpp"

namespace tallis::report {
namespace {

// A view may add up any column, and subtract one such sum from another.
constexpr double largest_sum = 0x1p62;

class Checker {
public:
    std::string fault;

    void require(bool holds, const char* path, const char* complaint) {
        if (!holds && fault.empty()) fault = std::string{"`"} + path + "` " + complaint;
    }

    template <typename Row, typename Part>
    void refers(const std::vector<Row>& rows, Part part, std::size_t targets, Index least,
                const char* path) {
        for (const Row& row : rows) {
            const Index index = std::invoke(part, row);
            require(index >= least && index < static_cast<std::int64_t>(targets), path,
                    "names a row that is not there");
        }
    }

    template <typename Row>
    void is_tree(const std::vector<Row>& rows, const char* path) {
        for (const Row& row : rows)
            require(row.parent >= none && row.parent < &row - rows.data(), path,
                    "has a parent that does not come before its child");
    }

    template <typename Row>
    void has_calls(const std::vector<Row>& rows, std::int64_t Row::*column, const char* path) {
        double sum = 0;
        for (const Row& row : rows) sum += std::abs(static_cast<double>(row.*column));
        require(sum < largest_sum, path, "is too large");
    }

    template <typename Row>
    void has_counts(const std::vector<Row>& rows, Counts Row::*column, std::size_t width,
                    const char* path) {
        std::vector<double> sums(width);
        for (const Row& row : rows) {
            require((row.*column).size() == width, path, "has too many counts, or too few");
            for (std::size_t event = 0; event < width && fault.empty(); ++event)
                require((sums[event] += std::abs(static_cast<double>((row.*column)[event]))) <
                            largest_sum,
                        path, "is too large");
        }
    }

    void check(const Regions& regions) {
        is_tree(regions.rows, "regions.rows");
        for (const auto column : {&Region::calls, &Region::unfinished, &Region::threads})
            has_calls(regions.rows, column, "regions.rows");
        for (const auto column :
             {&Region::inclusive, &Region::exclusive, &Region::minimum, &Region::maximum})
            has_counts(regions.rows, column, regions.events.size(), "regions.rows");
    }

    void check(const Profile& profile, std::size_t events) {
        const std::size_t width = profile.events.size();
        const std::size_t functions = profile.functions.size();
        const std::size_t sources = profile.sources.size();
        require(width != 0, "profile.events", "is empty");
        refers(profile.events, std::identity{}, events, 0, "profile.events");
        require(profile.samples.empty() || profile.samples.size() == width, "profile.samples",
                "has too many counts, or too few");

        const char* path = "profile.functions";
        refers(profile.functions, &Function::object, profile.objects.size(), 0, path);
        refers(profile.functions, &Function::source, sources, none, path);
        has_calls(profile.functions, &Function::calls, path);
        has_counts(profile.functions, &Function::self, width, path);
        has_counts(profile.functions, &Function::total, width, path);

        path = "profile.inlinings";
        is_tree(profile.inlinings, path);
        refers(profile.inlinings, &Inlining::name, profile.inlined_names.size(), 0, path);
        refers(profile.inlinings, &Inlining::source, sources, none, path);

        path = "profile.lines";
        refers(profile.lines, &Line::function, functions, 0, path);
        refers(profile.lines, &Line::inlining, profile.inlinings.size(), none, path);
        refers(profile.lines, &Line::source, sources, 0, path);
        has_counts(profile.lines, &Line::self, width, path);

        path = "profile.calls";
        refers(profile.calls, &Call::caller, functions, 0, path);
        refers(profile.calls, &Call::callee, functions, 0, path);
        refers(profile.calls, &Call::source, sources, none, path);
        has_calls(profile.calls, &Call::calls, path);
        has_counts(profile.calls, &Call::total, width, path);

        path = "profile.frames";
        is_tree(profile.frames, path);
        refers(profile.frames, &Frame::function, functions, none, path);
        has_calls(profile.frames, &Frame::calls, path);
        has_counts(profile.frames, &Frame::self, width, path);
    }

    void ascends_below(const std::vector<int>& numbers, std::int64_t limit, const char* path) {
        require(!numbers.empty() && numbers.front() >= 0 && numbers.back() < limit &&
                    std::ranges::adjacent_find(numbers, std::greater_equal{}) == numbers.end(),
                path, "is empty, out of order or out of range");
    }

    void has_values(const std::vector<ByRank>& lists, std::size_t events, std::size_t ranks,
                    const char* path) {
        require(lists.size() == events, path, "lacks a list for each event");
        for (const ByRank& values : lists)
            require(values.size() == ranks, path, "lacks a value for each rank");
    }

    void check(const Ranks& ranks, const Recording& sums) {
        const std::size_t present = ranks.numbers.size();
        ascends_below(ranks.numbers, ranks.size, "ranks.numbers");
        require(ranks.hosts.size() == present && ranks.elapsed_ns.size() == present, "ranks",
                "lacks a host or a time for each rank");
        has_values(ranks.totals, sums.events.size(), present, "ranks.totals");

        const std::size_t events = sums.regions ? sums.regions->events.size() : 0;
        has_values(ranks.in_regions, events, present, "ranks.in_regions");
        require(ranks.regions.size() == (sums.regions ? sums.regions->rows.size() : 0),
                "ranks.regions", "lacks a row for each region");
        for (const RegionByRank& region : ranks.regions) {
            ascends_below(region.places, std::ssize(ranks.numbers), "ranks.regions.places");
            has_values(region.inclusive, events, region.places.size(), "ranks.regions");
            has_values(region.exclusive, events, region.places.size(), "ranks.regions");
        }

        const std::size_t width = sums.profile ? sums.profile->events.size() : 0;
        require(ranks.functions.size() == (sums.profile ? sums.profile->functions.size() : 0),
                "ranks.functions", "lacks a row for each function");
        for (const FunctionByRank& row : ranks.functions) {
            require(row.minimum.size() == width && row.maximum.size() == width &&
                        row.highest.size() == width,
                    "ranks.functions", "has too many counts, or too few");
        }
    }
};

}  // namespace

std::string fault_in(const Recording& recording) {
    Checker checker;
    const std::size_t events = recording.events.size();
    checker.require(events == 0 || !recording.runs.empty(), "runs", "is empty");
    for (const Event& event : recording.events) {
        checker.require(event.totals.size() == recording.runs.size(), "events",
                        "lacks a total for each run");
    }
    for (const Interval& interval : recording.timeline) {
        checker.require(interval.counts.size() == events && interval.coverage.size() == events &&
                            interval.end_ns >= 0,
                        "timeline", "lacks a time, or a count for each event");
    }
    if (recording.regions) checker.check(*recording.regions);
    if (recording.profile) checker.check(*recording.profile, events);
    if (recording.ranks) checker.check(*recording.ranks, recording);
    if (const auto& rank = recording.rank) {
        checker.require(
            rank->number >= 0 && rank->number < (rank->size != 0 ? rank->size : INT32_MAX), "rank",
            "is not within its job");
    }
    return checker.fault;
}

}  // namespace tallis::report
