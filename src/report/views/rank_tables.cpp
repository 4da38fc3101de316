#include "report/views/rank_tables.hpp"

#include <fmt/format.h>

#include "core/event_name.hpp"
#include "report/aligned.hpp"
#include "report/text.hpp"
#include "report/views/labels.hpp"
#include "report/views/sums.hpp"

namespace tallis::report {
namespace {

std::string whole_number(long double value) {
    return with_thousands(fmt::format("{:.0f}", value));
}

Cells spread_header(std::initializer_list<std::string> more) {
    Cells cells{"sum", "minimum", "mean", "maximum", "imbalance", "highest rank"};
    cells.insert(cells.end(), more);
    return cells;
}

Cells spread_cells(const std::string& sum, const std::optional<Spread>& spread,
                   std::initializer_list<std::string> more) {
    Cells cells{sum, "-", "-", "-"};
    if (spread)
        cells = {sum, with_thousands(spread->minimum), whole_number(spread->mean),
                 with_thousands(spread->maximum)};
    std::ranges::move(imbalance_cells(spread), std::back_inserter(cells));
    cells.insert(cells.end(), more);
    return cells;
}

}  // namespace

std::vector<std::string> imbalance_cells(const std::optional<Spread>& spread) {
    if (!spread) return {"-", "-"};
    if (spread->minimum == spread->maximum) return {"0%", "-"};
    const double percent = 100 * spread->imbalance();
    return {percent < 0.05 ? "<0.1%" : with_thousands(fmt::format("{:.1f}", percent)) + '%',
            std::to_string(spread->highest)};
}

std::string totals_over_ranks(const Recording& job) {
    if (job.runs.empty()) return "";
    const Ranks& ranks = *job.ranks;
    std::vector<Cells> rows{spread_header({"", "event", ""})};
    const auto add = [&](const Event& event, const ByRank& values, bool has_sum) {
        const std::string sum = event.state == State::unsupported
                                    ? std::string{placeholder(event.state)}
                                : has_sum ? with_thousands(event.totals[0])
                                          : "-";
        rows.push_back(spread_cells(
            sum, spread_of(series_of(values), ranks),
            {core::printable(event.unit), core::printable(event.name), label_of(event)}));
    };
    for (std::size_t event = 0; event < job.events.size(); ++event)
        add(job.events[event], ranks.totals[event], !job.events[event].instant);
    add(elapsed_of(job), ranks.elapsed_ns, false);
    return section("Totals over " + rank_count(ranks), rows, 3);
}

std::string regions_over_ranks(const Recording& job, std::size_t column,
                               const ViewOptions& options) {
    const RegionSums sums = sum_regions(*job.regions);
    const RegionSeries series{*job.ranks, column};
    std::vector<Cells> rows{spread_header({"calls", "threads", "region"})};
    for (const auto& [row, name] : listed_regions(sums, options.match)) {
        const Region& region = sums.rows[row];
        rows.push_back(
            spread_cells(with_thousands(region.inclusive[column]),
                         spread_of(series.inclusive(sums.firsts[row]), *job.ranks),
                         {with_thousands(region.calls), with_thousands(region.threads), name}));
    }
    return section(fmt::format("Regions over {}, inclusive: {}", rank_count(*job.ranks),
                               caption_of(job.regions->events[column])),
                   rows, 1);
}

std::string outliers_table(const Recording& job, const ViewOptions& options) {
    const Ranks& ranks = *job.ranks;
    std::vector<Cells> rows{
        {"furthest", "its count", "median", "ratio", "host", "event", "where", "ranks"}};
    std::size_t left_out = 0;
    for (const Outliers& found : outliers_of(job)) {
        if ((options.event && !core::same_name(found.event->name, *options.event)) ||
            (!options.match.empty() && !core::name_contains(found.region, options.match)))
            continue;
        if (rows.size() > options.top) {
            ++left_out;
            continue;
        }
        const auto [place, value] = found.furthest;
        rows.push_back(
            {std::to_string(at(ranks.numbers, place)), with_thousands(value),
             whole_number(found.median),
             found.median != 0 ? fmt::format("{:.2f}", value / found.median) : "-",
             core::printable(at(ranks.hosts, place)),
             core::printable(found.event->name) + (found.event->perturbed ? " (perturbed)" : ""),
             found.region.empty() ? "the total" : core::printable(found.region),
             rank_list(found.ranks)});
    }
    if (rows.size() == 1)
        return ranks.numbers.size() > 2 ? "\nNo rank stands out from the others.\n" : "";
    return section("Outlying ranks, by totals and by the regions' exclusive counts", rows, 4) +
           (left_out != 0 ? fmt::format("And {} smaller ones.\n", left_out) : "");
}

std::string ranks_table(const Recording& job) {
    const Ranks& ranks = *job.ranks;
    const bool of_regions = job.events.empty() && job.regions;
    const std::vector<Event>& events = of_regions ? job.regions->events : job.events;
    std::vector<Cells> rows{{"rank"}};
    for (const Event& event : events) rows[0].push_back(caption_of(event));
    rows[0].emplace_back("host");
    for (std::size_t place = 0; place < ranks.numbers.size(); ++place) {
        Cells& cells = rows.emplace_back(1, std::to_string(ranks.numbers[place]));
        for (std::size_t event = 0; event < events.size(); ++event) {
            const auto& value = (of_regions ? ranks.in_regions : ranks.totals)[event][place];
            cells.push_back(value ? with_thousands(*value)
                                  : std::string{placeholder(events[event].state)});
        }
        cells.push_back(core::printable(ranks.hosts[place]));
    }
    return section(of_regions ? "Ranks, over all regions" : "Ranks", rows, 1);
}

}  // namespace tallis::report
