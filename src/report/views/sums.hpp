// The tables that views derive from a recording.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "report/file/recording.hpp"

namespace tallis::report {

struct RegionSums {
    std::vector<Region> rows;   // each parent just before its children
    std::vector<Index> firsts;  // for each, the first of the rows that it takes in

    // Its name after those of its parents, with slashes between.
    [[nodiscard]] std::string path(std::size_t row) const;
};

void add_region(Region& sum, const Region& more);
// Over all threads, or with `per_thread` for each.
RegionSums sum_regions(const Regions& regions, bool per_thread = false);

// The rows whose names hold `match`, each with its name as a table shows it.
std::vector<std::pair<std::size_t, std::string>> listed_regions(const RegionSums& sums,
                                                                std::string_view match);

// Over all the inlined copies in each function; `inlining` is that of the first.
std::vector<Line> sum_lines(const Profile& profile);

struct InlinedSum {
    Index name = none;
    Counts self;
    Counts total;  // with what was inlined into it
};
std::vector<InlinedSum> sum_inlined(const Profile& profile);

// Over all functions.
Counts sum_profile(const Profile& profile);

// The call tree, or for a flat profile a root for each function.
std::vector<Frame> frames_of(const Profile& profile);

// The `most` largest of the rows that `size` gives more than 0, the largest first.
template <typename Row, typename Size>
std::vector<const Row*> largest(const std::vector<Row>& rows, std::size_t most, Size size) {
    std::vector<std::pair<std::int64_t, const Row*>> ranked;
    for (const Row& row : rows)
        if (const std::int64_t own = size(row); own > 0) ranked.emplace_back(-own, &row);
    std::sort(ranked.begin(), ranked.end());
    std::vector<const Row*> found;
    for (std::size_t rank = 0; rank < std::min(most, ranked.size()); ++rank)
        found.push_back(ranked[rank].second);
    return found;
}

}  // namespace tallis::report
