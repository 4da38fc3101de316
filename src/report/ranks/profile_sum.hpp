// The sum of the ranks' profiles, whose rows are matched by what they name.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "report/file/recording.hpp"

namespace tallis::report {

// Throws Error if the sum is too large.
void add_checked(std::int64_t& sum, std::int64_t more);

class ProfileSum {
public:
    // A rank may lack a profile of some event, as when it took no sample. Throws Error.
    void add(const Recording& rank);
    // Sets the job's profile, and its ranks' functions.
    void move_to(Recording& job);

private:
    using Key = std::array<Index, 4>;
    using Places = std::vector<Index>;

    // The first three return the place of each of the rank's rows in the sum.
    Places add_sources(const Profile& more);
    Places add_functions(const Profile& more, const Places& sources, int rank);
    Places add_inlinings(const Profile& more, const Places& sources);
    void add_frames(const Profile& more, const Places& functions);
    void add_columns(Counts& sum, const Counts& more) const;

    // Until the end, its counts have a column for each of the job's events.
    Profile sum_;
    std::size_t width_ = 0;
    std::vector<Index> columns_;  // of the rank that is being added
    std::vector<bool> is_profiled_;
    std::vector<FunctionByRank> extremes_;
    std::vector<std::size_t> ranks_with_;  // for each function

    std::map<std::string, Index> objects_, sources_, inlined_names_;
    std::map<std::pair<Key, std::string>, Index> functions_;
    std::map<Key, Index> inlinings_, lines_, calls_, frames_;
};

}  // namespace tallis::report
