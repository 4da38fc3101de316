// Every part of a recording as one long table: a row for each item and event.
#include <fmt/format.h>

#include <functional>

#include "core/event_name.hpp"
#include "report/formats.hpp"
#include "report/ranks/spread.hpp"
#include "report/text.hpp"
#include "report/views/labels.hpp"
#include "report/views/sums.hpp"
#include "report/views/views.hpp"

namespace tallis::report {
namespace {

struct Item {
    const char* kind;
    std::string name;
    std::string within;
    std::string file;
    int line = 0;
    std::optional<std::int64_t> calls;
    const Counts* self = nullptr;
    const Counts* total = nullptr;
    const Counts* minimum = nullptr;
    const Counts* maximum = nullptr;
    bool incomplete = false;
    std::function<std::optional<Spread>(std::size_t event)> spread;  // over a job's ranks
};

class Table {
public:
    Table(const Recording& recording, const ViewOptions& options)
        : recording_{recording}, options_{options} {
        text += recording.ranks ? ",rank_minimum,rank_mean,rank_maximum,imbalance,highest_rank\n"
                                : "\n";
    }

    void add_totals() {
        for (std::size_t run = 0; run < recording_.runs.size(); ++run) {
            for (std::size_t index = 0; index < recording_.events.size(); ++index) {
                const Event& event = recording_.events[index];
                const Counts total{event.totals[run]};
                const auto spread = [&](std::size_t) {
                    return spread_of(series_of(recording_.ranks->totals[index]), *recording_.ranks);
                };
                add({.kind = "total",
                     .name = std::to_string(run + 1),
                     .total = &total,
                     .spread = spread},
                    {&event, 1});
            }
        }
    }

    void add_timeline() {
        for (const Interval& interval : recording_.timeline) {
            for (std::size_t index = 0; index < interval.counts.size(); ++index) {
                Event event = recording_.events[index];
                event.coverage = interval.coverage[index];
                const Counts total{interval.counts[index].value_or(0)};
                add({.kind = "interval",
                     .name = time_stamp(std::chrono::nanoseconds{interval.end_ns}),
                     .total = &total,
                     .incomplete = !interval.counts[index]},
                    {&event, 1});
            }
        }
    }

    void add_regions(const Regions& regions) {
        const RegionSums sums = sum_regions(regions, options_.per_thread);
        std::vector<RegionSeries> series;
        while (recording_.ranks && series.size() < regions.events.size())
            series.emplace_back(*recording_.ranks, series.size());
        for (std::size_t index = 0; index < sums.rows.size(); ++index) {
            const Region& row = sums.rows[index];
            if (!core::name_contains(row.name, options_.match)) continue;
            const auto spread = [&](std::size_t event) {
                return spread_of(series[event].inclusive(sums.firsts[index]), *recording_.ranks);
            };
            add({"region", sums.path(index), options_.per_thread ? thread_of(row) : "", "", 0,
                 row.calls, &row.exclusive, &row.inclusive, row.calls != 0 ? &row.minimum : nullptr,
                 row.calls != 0 ? &row.maximum : nullptr, row.incomplete, spread},
                regions.events);
        }
    }

    void add_profile(const Profile& profile) {
        const std::vector<Event> events = profiled_events(recording_);
        const bool sampled = !profile.samples.empty();
        const auto name = [&](Index function) { return at(profile.functions, function).name; };
        const auto path = [&](Index source) {
            return source != none ? at(profile.sources, source).path : "";
        };
        const auto calls = [&](std::int64_t count) {
            return sampled || profile.frames.empty() ? std::nullopt : std::optional{count};
        };
        const auto add_item = [&](Part part, const Item& item) {
            if (wants(part) &&
                (core::name_contains(item.name, options_.match) ||
                 (part == Part::calls && core::name_contains(item.within, options_.match))))
                add(item, events, sampled);
        };
        for (const Function& row : profile.functions) {
            const auto spread = [&](std::size_t column) {
                return spread_of(recording_, static_cast<Index>(&row - profile.functions.data()),
                                 column);
            };
            add_item(Part::functions, {"function", row.name, at(profile.objects, row.object),
                                       path(row.source), row.line, calls(row.calls), &row.self,
                                       profile.frames.empty() ? nullptr : &row.total, nullptr,
                                       nullptr, false, spread});
        }
        for (const Line& row : sum_lines(profile))
            add_item(Part::lines,
                     {"line", name(row.function), "", path(row.source), row.line, {}, &row.self});
        for (const InlinedSum& row : sum_inlined(profile)) {
            add_item(Part::inlined, {"inlined",
                                     at(profile.inlined_names, row.name),
                                     "",
                                     "",
                                     0,
                                     {},
                                     &row.self,
                                     &row.total});
        }
        for (const Call& row : profile.calls) {
            add_item(Part::calls, {"call", name(row.callee), name(row.caller), path(row.source),
                                   row.line, calls(row.calls), nullptr, &row.total});
        }
    }

    void add_ranks(const Ranks& ranks) {
        for (std::size_t place = 0; place < ranks.numbers.size(); ++place) {
            for (std::size_t event = 0; event < ranks.totals.size(); ++event)
                add_share({"rank", ranks.hosts[place], std::to_string(ranks.numbers[place])},
                          recording_.events[event], ranks.totals[event], nullptr, place);
        }
        const RegionSums sums =
            recording_.regions ? sum_regions(*recording_.regions) : RegionSums{};
        for (std::size_t row = 0; row < sums.rows.size(); ++row) {
            if (!core::name_contains(sums.rows[row].name, options_.match)) continue;
            const RegionByRank& region = at(ranks.regions, sums.firsts[row]);
            for (std::size_t entry = 0; entry < region.places.size(); ++entry) {
                const Item item{"rank-region", sums.path(row),
                                std::to_string(at(ranks.numbers, region.places[entry]))};
                for (std::size_t event = 0; event < region.inclusive.size(); ++event)
                    add_share(item, recording_.regions->events[event], region.inclusive[event],
                              &region.exclusive[event], entry);
            }
        }
    }

    [[nodiscard]] bool wants(Part part) const {
        return options_.parts.empty() || std::ranges::count(options_.parts, part) != 0;
    }

    std::string text =
        "kind,name,within,file,line,calls,event,unit,origin,self,total,minimum,maximum";

private:
    void add(const Item& item, std::span<const Event> events, bool sampled = false) {
        const auto field = [](const std::string& value) { return text_field(value, ","); };
        const std::string subject =
            fmt::format("{},{},{},{},{},{}", item.kind, field(item.name), field(item.within),
                        field(item.file), item.line != 0 ? std::to_string(item.line) : "",
                        item.calls ? std::to_string(*item.calls) : "");
        for (std::size_t index = 0; index < events.size(); ++index) {
            const Event& event = events[index];
            if (options_.event && !core::same_name(event.name, *options_.event)) continue;
            text += fmt::format("{},{},{},{}", subject, field(event.name), field(event.unit),
                                sampled ? "sampled" : field(label_of(event)));
            for (const Counts* counts : {item.self, item.total, item.minimum, item.maximum}) {
                text += ',';
                if (counts == nullptr) continue;
                const bool is_whole = event.state == State::counted && !item.incomplete;
                text += is_whole ? std::to_string((*counts)[index]) : placeholder(event.state);
            }
            if (recording_.ranks)
                add_spread(item.spread ? item.spread(index) : std::nullopt, event, item);
            text += '\n';
        }
    }

    // The fields have no room to say that some ranks are not in them.
    void add_spread(const std::optional<Spread>& spread, const Event& event, const Item& item) {
        text += spread && event.state == State::counted && !item.incomplete
                    ? fmt::format(",{},{:.3f},{},{:.6f},{}", spread->minimum, spread->mean,
                                  spread->maximum, spread->imbalance(), spread->highest)
                    : ",,,,,";
    }

    // A rank's own count is whole even if the job's is not.
    void add_share(Item item, Event event, const ByRank& totals, const ByRank* selves,
                   std::size_t entry) {
        if (totals[entry]) event.state = State::counted;
        const Counts total{totals[entry].value_or(0)};
        const Counts self{selves != nullptr ? (*selves)[entry].value_or(0) : 0};
        item.total = &total;
        item.self = selves != nullptr ? &self : nullptr;
        item.incomplete = !totals[entry];
        add(item, {&event, 1});
    }

    const Recording& recording_;
    const ViewOptions& options_;
};

}  // namespace

std::string csv_view(const Recording& recording, const ViewOptions& options) {
    if (options.event)
        column_of(recording.events.empty() && recording.regions ? recording.regions->events
                                                                : recording.events,
                  options.event);
    Table table{recording, options};
    if (table.wants(Part::totals)) table.add_totals();
    if (table.wants(Part::regions) && recording.regions) table.add_regions(*recording.regions);
    if (recording.profile) table.add_profile(*recording.profile);
    if (table.wants(Part::timeline)) table.add_timeline();
    if (recording.ranks && !options.parts.empty() && table.wants(Part::ranks))
        table.add_ranks(*recording.ranks);
    return std::move(table.text);
}

}  // namespace tallis::report
