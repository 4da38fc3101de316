// Makes one recording of a job's ranks: their sums, and what each rank adds to them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "report/file/recording.hpp"
#include "report/ranks/profile_sum.hpp"

namespace tallis::report {

inline constexpr const char* unknown_size_note =
    "the launcher did not give the job's size, so ranks after the last may be missing.";

// It keeps no rank's recording. Members throw Error if the ranks were counted in different ways.
class Merger {
public:
    // In the order of their ranks, each once.
    void add(const Recording& rank);
    // After at least one.
    Recording finish();

private:
    // An event's label over the ranks so far, and those that lack a complete count of it.
    struct Column {
        Event label;
        std::vector<int> lacking;
    };

    void add_setting(const Recording& rank);
    void add_labels(std::vector<Column>& columns, const std::vector<Event>& events) const;
    void add_totals(const Recording& rank);
    // Its parent is a row of the job's.
    Index row_of(const Region& region);
    void add_to_row(Index row, Region region, const std::vector<Event>& events);
    void add_regions(const Recording& rank);
    void add_rank_note(const std::string& note);
    void require_alike(std::string_view others, std::string_view own,
                       const std::string& what) const;
    [[nodiscard]] bool adds_to_sum(const Event& event) const;
    [[nodiscard]] std::vector<Event> labels_of(const std::vector<Column>& columns) const;
    void write_notes();

    Recording job_;
    Ranks ranks_;
    std::vector<Column> totals_;
    std::vector<Column> region_events_;
    std::map<std::pair<Index, std::string>, Index> region_rows_;
    std::vector<bool> has_all_regions_;  // for each rank
    ProfileSum profile_;

    std::set<std::pair<std::string, std::string>> places_;  // hosts, each with a subject
    bool shares_place_ = false;                             // the latest rank, with an earlier one
    std::map<std::string, std::vector<int>> notes_;
};

// The job with the highest rank's value of each count in place of its sum. Throws Error.
Recording with_highest_counts(Recording job);

}  // namespace tallis::report
