// How a count is spread over the ranks of a job, and which ranks stand out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/file/recording.hpp"

namespace tallis::report {

// The complete values of one count.
struct Series {
    struct Share {
        Index place;  // in `Ranks::numbers`
        std::int64_t value;
    };
    std::vector<Share> shares;  // by place
    std::size_t zeros = 0;      // further ranks with 0; left out only if they are the majority
};

Series series_of(const ByRank& values);

// The regions' series for one event. A rank that never began a region has 0 of it.
class RegionSeries {
public:
    RegionSeries(const Ranks& ranks, std::size_t event, bool lists_every_zero = false);

    [[nodiscard]] Series inclusive(Index row) const;
    [[nodiscard]] Series exclusive(Index row) const;

private:
    [[nodiscard]] Series filled(const std::vector<Index>& places, const ByRank& values) const;

    const Ranks& ranks_;
    std::size_t event_;
    bool lists_every_zero_;
    std::size_t counted_;  // ranks that have this event
};

struct Spread {
    std::int64_t minimum = 0;
    long double mean = 0;
    std::int64_t maximum = 0;
    int highest = 0;  // the first rank that has the maximum

    // How far the maximum is above the mean, as a share of it.
    [[nodiscard]] double imbalance() const;
};

// None if no rank has a complete count.
std::optional<Spread> spread_of(const Series& series, const Ranks& ranks);
// Of a function's own counts; none unless the event is complete on every rank.
std::optional<Spread> spread_of(const Recording& job, Index function, std::size_t column);
long double median_of(const Series& series);

// The ranks that lie far to one side of the others in one count.
struct Outliers {
    const Event* event = nullptr;
    std::string region;      // its path; empty for a total
    std::vector<int> ranks;  // ascending
    Series::Share furthest{};
    long double median = 0;
    long double weight = 0;  // the furthest one's distance, as a share of a mean rank's whole count
};

// Of totals and of the regions' exclusive counts, the weightiest first.
std::vector<Outliers> outliers_of(const Recording& job);

// `2, 5-7`, from ascending ranks, with at most `most` ranges.
std::string rank_list(std::span<const int> ranks, std::size_t most = 8);
// All of them, in the same form.
std::string missing_ranks(const Ranks& ranks);

}  // namespace tallis::report
