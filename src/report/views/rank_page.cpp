#include "report/views/rank_page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "report/json_string.hpp"
#include "report/ranks/spread.hpp"
#include "report/views/labels.hpp"
#include "report/views/sums.hpp"

namespace tallis::report {
namespace {

constexpr int most_heat_columns = 500;
constexpr std::size_t most_heat_rows = 100;  // for each event
constexpr std::size_t most_page_outliers = 200;

std::string list_text(const std::vector<std::string>& items) {
    return fmt::format("[{}]", fmt::join(items, ","));
}

class RankPage {
public:
    explicit RankPage(const Recording& job)
        : job_{job},
          ranks_{*job.ranks},
          step_{(ranks_.size - 1) / most_heat_columns + 1},
          columns_{static_cast<std::size_t>((ranks_.size - 1) / step_ + 1)} {}

    [[nodiscard]] std::string data() const {
        return fmt::format(
            R"({{"size":{},"count":{},"step":{},"present":[{}],"totals":{},"regions":{},"outliers":{},"functions":{}}})",
            ranks_.size, json_string(rank_count(ranks_)), step_, fmt::join(present(), ","),
            totals(), regions(), outliers(), functions());
    }

private:
    [[nodiscard]] std::size_t column_at(Index place) const {
        return static_cast<std::size_t>(at(ranks_.numbers, place) / step_);
    }

    [[nodiscard]] std::vector<int> present() const {
        std::vector<int> counts(columns_);
        for (Index place = 0; place < next_index(ranks_.numbers); ++place)
            ++counts[column_at(place)];
        return counts;
    }

    static std::string members_of(const std::optional<Spread>& spread) {
        if (!spread) return R"("mean":null)";
        return fmt::format(R"("minimum":{},"mean":{:.3f},"maximum":{},"imbalance":{},"highest":{})",
                           spread->minimum, spread->mean, spread->maximum, spread->imbalance(),
                           spread->highest);
    }

    // A column of several ranks shows the one furthest from the median, which a mean would hide.
    [[nodiscard]] std::string row_of(const Series& series) const {
        const long double median = median_of(series);
        std::vector<const Series::Share*> furthest(columns_);
        for (const Series::Share& share : series.shares) {
            const Series::Share*& best = furthest[column_at(share.place)];
            if (best == nullptr || std::abs(share.value - median) > std::abs(best->value - median))
                best = &share;
        }
        std::vector<std::string> cells;
        cells.reserve(columns_);
        for (const Series::Share* share : furthest) {
            cells.push_back(share == nullptr ? "null"
                                             : fmt::format("[{},{}]", share->value,
                                                           at(ranks_.numbers, share->place)));
        }
        return fmt::format(R"({{{},"median":{:.1f},"cells":{}}})",
                           members_of(spread_of(series, ranks_)), median, list_text(cells));
    }

    [[nodiscard]] std::string totals() const {
        std::vector<std::string> rows;
        for (const ByRank& values : ranks_.totals) rows.push_back(row_of(series_of(values)));
        return list_text(rows);
    }

    // For each event, its largest regions in the order of the tree.
    [[nodiscard]] std::string regions() const {
        if (!job_.regions) return "[]";
        const RegionSums sums = sum_regions(*job_.regions);
        std::vector<std::string> events;
        for (std::size_t event = 0; event < ranks_.in_regions.size(); ++event) {
            std::vector<const Region*> shown =
                largest(sums.rows, most_heat_rows,
                        [&](const Region& row) { return std::abs(row.inclusive[event]) + 1; });
            std::ranges::sort(shown);
            const RegionSeries series{ranks_, event, true};
            std::vector<std::string> rows;
            for (const Region* region : shown) {
                const auto row = static_cast<std::size_t>(region - sums.rows.data());
                rows.push_back(fmt::format(R"({{"row":{},"inclusive":{},"exclusive":{}}})", row,
                                           row_of(series.inclusive(sums.firsts[row])),
                                           row_of(series.exclusive(sums.firsts[row]))));
            }
            events.push_back(list_text(rows));
        }
        return list_text(events);
    }

    [[nodiscard]] std::string outliers() const {
        std::vector<std::string> rows;
        for (const Outliers& found : outliers_of(job_)) {
            if (rows.size() == most_page_outliers) break;
            const auto [place, value] = found.furthest;
            rows.push_back(fmt::format(
                R"({{"event":{},"unit":{},"region":{},"ranks":{},"rank":{},"host":{},"value":{},"median":{:.1f}}})",
                json_string(found.event->name + (found.event->perturbed ? " (perturbed)" : "")),
                json_string(found.event->unit), json_string(found.region),
                json_string(rank_list(found.ranks)), at(ranks_.numbers, place),
                json_string(at(ranks_.hosts, place)), value, found.median));
        }
        return list_text(rows);
    }

    [[nodiscard]] std::string functions() const {
        std::vector<std::string> rows;
        for (Index row = 0; row < next_index(ranks_.functions); ++row) {
            std::vector<std::string> spreads;
            for (std::size_t column = 0; column < job_.profile->events.size(); ++column)
                spreads.push_back('{' + members_of(spread_of(job_, row, column)) + '}');
            rows.push_back(list_text(spreads));
        }
        return list_text(rows);
    }

    const Recording& job_;
    const Ranks& ranks_;
    int step_;  // ranks in a column
    std::size_t columns_;
};

}  // namespace

std::string rank_page_data(const Recording& job) {
    return RankPage{job}.data();
}

}  // namespace tallis::report
