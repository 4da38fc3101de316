#include "report/ranks/spread.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "report/views/sums.hpp"

namespace tallis::report {
namespace {

// An outlier is further from the median than each of these. The first is five standard deviations
// of a normal spread, so that 10,000 ordinary ranks seldom hold one.
constexpr long double outlying_median_distances = 5 * 1.4826L;
constexpr long double outlying_share_of_median = 0.1L;
constexpr long double outlying_share_of_whole = 0.01L;

long double middle_of(std::vector<long double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return values.size() % 2 != 0 ? *middle
                                  : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

void add_outliers(std::vector<Outliers>& all, const Series& series, const Ranks& ranks,
                  long double whole, const Event& event, const auto& region) {
    if (series.shares.empty()) return;
    const long double median = median_of(series);
    std::vector<long double> distances;
    for (const Series::Share& share : series.shares)
        distances.push_back(std::abs(share.value - median));
    const long double usual = series.zeros != 0 ? 0 : middle_of(distances);
    const long double bound =
        std::max({outlying_median_distances * usual, outlying_share_of_median * std::abs(median),
                  outlying_share_of_whole * whole});
    for (const int side : {1, -1}) {
        Outliers found{.event = &event, .median = median};
        for (const Series::Share& share : series.shares) {
            const long double distance = side * (share.value - median);
            if (distance <= bound) continue;
            found.ranks.push_back(at(ranks.numbers, share.place));
            if (distance <= found.weight) continue;
            found.weight = distance;
            found.furthest = share;
        }
        if (found.ranks.empty()) continue;
        found.weight /= std::max(whole, 1.0L);
        found.region = region();
        all.push_back(std::move(found));
    }
}

std::string range_text(int first, int last) {
    return first == last ? std::to_string(first) : fmt::format("{}-{}", first, last);
}

}  // namespace

Series series_of(const ByRank& values) {
    Series series;
    for (Index place = 0; place < next_index(values); ++place)
        if (const auto& value = at(values, place)) series.shares.push_back({place, *value});
    return series;
}

RegionSeries::RegionSeries(const Ranks& ranks, std::size_t event, bool lists_every_zero)
    : ranks_{ranks},
      event_{event},
      lists_every_zero_{lists_every_zero},
      counted_{series_of(ranks.in_regions[event]).shares.size()} {}

Series RegionSeries::inclusive(Index row) const {
    const RegionByRank& region = at(ranks_.regions, row);
    return filled(region.places, region.inclusive[event_]);
}

Series RegionSeries::exclusive(Index row) const {
    const RegionByRank& region = at(ranks_.regions, row);
    return filled(region.places, region.exclusive[event_]);
}

// Its time follows the ranks that began the region, since each rank may have regions of its own.
Series RegionSeries::filled(const std::vector<Index>& places, const ByRank& values) const {
    const ByRank& wholes = ranks_.in_regions[event_];
    Series series{.zeros = counted_};
    for (std::size_t entry = 0; entry < places.size(); ++entry) {
        if (!at(wholes, places[entry])) continue;
        --series.zeros;
        if (values[entry]) series.shares.push_back({places[entry], *values[entry]});
    }
    if (series.zeros == 0 || (series.zeros > series.shares.size() && !lists_every_zero_))
        return series;
    for (Index place = 0; place < next_index(wholes); ++place) {
        if (at(wholes, place) && !std::ranges::binary_search(places, place))
            series.shares.push_back({place, 0});
    }
    std::ranges::sort(series.shares, {}, &Series::Share::place);
    series.zeros = 0;
    return series;
}

double Spread::imbalance() const {
    return mean > 0 ? static_cast<double>(maximum / mean - 1) : 0;
}

std::optional<Spread> spread_of(const Series& series, const Ranks& ranks) {
    if (series.shares.empty()) return std::nullopt;
    const Series::Share least = std::ranges::min(series.shares, {}, &Series::Share::value);
    const auto most = std::ranges::max_element(series.shares, {}, &Series::Share::value);
    long double sum = 0;
    for (const Series::Share& share : series.shares) sum += share.value;
    return Spread{series.zeros != 0 ? std::min<std::int64_t>(least.value, 0) : least.value,
                  sum / (series.shares.size() + series.zeros), most->value,
                  at(ranks.numbers, most->place)};
}

std::optional<Spread> spread_of(const Recording& job, Index function, std::size_t column) {
    const FunctionByRank& row = at(job.ranks->functions, function);
    if (row.highest[column] == none) return std::nullopt;
    const long double sum = at(job.profile->functions, function).self[column];
    return Spread{row.minimum[column], sum / job.ranks->numbers.size(), row.maximum[column],
                  row.highest[column]};
}

long double median_of(const Series& series) {
    if (series.zeros != 0 || series.shares.empty()) return 0;
    std::vector<long double> values;
    for (const Series::Share& share : series.shares) values.push_back(share.value);
    return middle_of(std::move(values));
}

std::vector<Outliers> outliers_of(const Recording& job) {
    const Ranks& ranks = *job.ranks;
    const auto mean = [&](const ByRank& values) {
        return std::abs(spread_of(series_of(values), ranks).value_or(Spread{}).mean);
    };
    std::vector<Outliers> all;
    const RegionSums sums = job.regions ? sum_regions(*job.regions) : RegionSums{};
    for (std::size_t event = 0; event < ranks.in_regions.size(); ++event) {
        const RegionSeries series{ranks, event};
        const long double whole = mean(ranks.in_regions[event]);
        for (std::size_t row = 0; row < sums.rows.size(); ++row) {
            add_outliers(all, series.exclusive(sums.firsts[row]), ranks, whole,
                         job.regions->events[event], [&] { return sums.path(row); });
        }
    }
    for (std::size_t event = 0; event < ranks.totals.size(); ++event) {
        add_outliers(all, series_of(ranks.totals[event]), ranks, mean(ranks.totals[event]),
                     job.events[event], [] { return ""; });
    }
    std::ranges::stable_sort(all, std::greater{}, &Outliers::weight);
    return all;
}

std::string rank_list(std::span<const int> ranks, std::size_t most) {
    std::vector<std::string> ranges;
    std::size_t next = 0;
    while (next < ranks.size() && ranges.size() < most) {
        const int first = ranks[next++];
        while (next < ranks.size() && ranks[next] == ranks[next - 1] + 1) ++next;
        ranges.push_back(range_text(first, ranks[next - 1]));
    }
    return fmt::format("{}{}", fmt::join(ranges, ", "),
                       next < ranks.size() ? fmt::format(" and {} more", ranks.size() - next) : "");
}

std::string missing_ranks(const Ranks& ranks) {
    std::vector<std::string> ranges;
    int expected = 0;
    const auto reach = [&](int number) {
        if (number > expected) ranges.push_back(range_text(expected, number - 1));
    };
    for (const int number : ranks.numbers) {
        reach(number);
        expected = number + 1;
    }
    reach(ranks.size);
    return fmt::format("{}", fmt::join(ranges, ", "));
}

}  // namespace tallis::report
