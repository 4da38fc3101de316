// Every part of a recording as one long table: a row for each item and event.
#include <fmt/format.h>

#include "core/event_name.hpp"
#include "report/formats.hpp"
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
};

class Table {
public:
    Table(const Recording& recording, const ViewOptions& options)
        : recording_{recording}, options_{options} {}

    void add_totals() {
        for (std::size_t run = 0; run < recording_.runs.size(); ++run) {
            for (const Event& event : recording_.events) {
                const Counts total{event.totals[run]};
                add({.kind = "total", .name = std::to_string(run + 1), .total = &total},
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
        for (std::size_t index = 0; index < sums.rows.size(); ++index) {
            const Region& row = sums.rows[index];
            if (!core::name_contains(row.name, options_.match)) continue;
            add({"region", sums.path(index), options_.per_thread ? thread_of(row) : "", "", 0,
                 row.calls, &row.exclusive, &row.inclusive, row.calls != 0 ? &row.minimum : nullptr,
                 row.calls != 0 ? &row.maximum : nullptr, row.incomplete},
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
            add_item(Part::functions, {"function", row.name, at(profile.objects, row.object),
                                       path(row.source), row.line, calls(row.calls), &row.self,
                                       profile.frames.empty() ? nullptr : &row.total});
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

    [[nodiscard]] bool wants(Part part) const {
        return options_.parts.empty() || std::ranges::count(options_.parts, part) != 0;
    }

    std::string text =
        "kind,name,within,file,line,calls,event,unit,origin,self,total,minimum,maximum\n";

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
            text += '\n';
        }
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
    return std::move(table.text);
}

}  // namespace tallis::report
