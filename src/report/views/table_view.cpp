// The tables for a terminal.
#include <fmt/format.h>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "report/aligned.hpp"
#include "report/estimate.hpp"
#include "report/file/source_text.hpp"
#include "report/formats.hpp"
#include "report/text.hpp"
#include "report/views/labels.hpp"
#include "report/views/rank_tables.hpp"
#include "report/views/sums.hpp"
#include "report/views/views.hpp"

namespace tallis::report {
namespace {

std::string totals_of(const Recording& recording) {
    std::vector<Cells> rows;
    const auto add = [&](const Event& event) {
        const Estimate mean = mean_of(event.totals);
        const bool has_margin = mean.margin && mean.value != 0 && event.state == State::counted;
        rows.push_back(
            {event.state == State::unsupported ? std::string{placeholder(event.state)}
                                               : with_thousands(fmt::format("{:.0f}", mean.value)),
             core::printable(event.unit), core::printable(event.name), label_of(event),
             has_margin ? fmt::format("+- {:.2f}%", 100 * *mean.margin / mean.value) : ""});
    };
    std::ranges::for_each(recording.events, add);
    if (recording.runs.empty()) return "";
    add(elapsed_of(recording));
    const std::size_t runs = recording.runs.size();
    return section(runs > 1 ? fmt::format("Means of {} runs, with 95% intervals", runs) : "Totals",
                   rows, 4);
}

std::vector<Cells> region_rows(const RegionSums& sums, std::size_t column,
                               const ViewOptions& options) {
    std::vector<Cells> rows{{"inclusive", "exclusive", "calls", "minimum", "maximum",
                             options.per_thread ? "thread" : "threads", "region"}};
    for (const auto& [row, name] : listed_regions(sums, options.match)) {
        const Region& region = sums.rows[row];
        const bool has_range = region.calls != 0 && !region.incomplete;
        rows.push_back(
            {with_thousands(region.inclusive[column]), with_thousands(region.exclusive[column]),
             with_thousands(region.calls), has_range ? with_thousands(region.minimum[column]) : "-",
             has_range ? with_thousands(region.maximum[column]) : "-",
             options.per_thread ? thread_of(region) : std::to_string(region.threads), name});
    }
    return rows;
}

std::string regions_of(const Recording& recording, const ViewOptions& options) {
    const Regions& regions = *recording.regions;
    const RegionSums sums = sum_regions(regions, options.per_thread);
    const bool picks =
        options.event && std::ranges::any_of(regions.events, [&](const Event& event) {
            return core::same_name(event.name, *options.event);
        });
    std::string text;
    for (std::size_t column = 0; column < regions.events.size(); ++column) {
        const Event& event = regions.events[column];
        if (event.state == State::unsupported ||
            (picks && column != column_of(regions.events, options.event)))
            continue;
        text += recording.ranks ? regions_over_ranks(recording, column, options)
                                : section("Regions: " + caption_of(event),
                                          region_rows(sums, column, options), 1);
    }
    return text;
}

std::string timeline_of(const Recording& recording) {
    std::vector<Cells> rows{{"seconds"}};
    for (const Event& event : recording.events) rows[0].push_back(core::printable(event.name));
    for (const Interval& interval : recording.timeline) {
        Cells& cells = rows.emplace_back(1, time_stamp(std::chrono::nanoseconds{interval.end_ns}));
        for (std::size_t event = 0; event < interval.counts.size(); ++event) {
            const double coverage = interval.coverage[event];
            cells.push_back(
                !interval.counts[event]
                    ? std::string{placeholder(recording.events[event].state)}
                    : with_thousands(*interval.counts[event]) +
                          (coverage < 1 ? fmt::format(" (from {:.0f}%)", 100 * coverage) : ""));
        }
    }
    return section(recording.runs[0].perturbed ? "Timeline (its times are perturbed)" : "Timeline",
                   rows, 0);
}

class ProfileTables {
public:
    ProfileTables(const Recording& recording, const ViewOptions& options)
        : recording_{recording},
          profile_{require_profile(recording)},
          options_{options},
          events_{profiled_events(recording)},
          column_{column_of(events_, options.event)},
          whole_{sum_profile(profile_)[column_]},
          top_{options.top} {}

    [[nodiscard]] std::string functions() const {
        const bool has_totals = !profile_.frames.empty();
        std::vector<Cells> rows{header("self")};
        if (recording_.ranks) rows[0].insert(rows[0].end(), {"imbalance", "highest rank"});
        if (has_totals) rows[0].insert(rows[0].end(), {"total", "%"});
        if (has_calls()) rows[0].emplace_back("calls");
        rows[0].insert(rows[0].end(), {"object", "function"});
        for (const Function* function : largest(profile_.functions, top_, [&](const Function& row) {
                 return matches(row.name) ? row.self[column_] + (options_.match.empty() ? 0 : 1)
                                          : 0;
             })) {
            Cells& cells = rows.emplace_back(counts(function->self));
            if (recording_.ranks) {
                const auto row = static_cast<Index>(function - profile_.functions.data());
                std::ranges::move(imbalance_cells(spread_of(recording_, row, column_)),
                                  std::back_inserter(cells));
            }
            if (has_totals) add_share(cells, function->total);
            if (has_calls()) cells.push_back(with_thousands(function->calls));
            cells.push_back(file_name(at(profile_.objects, function->object)));
            cells.push_back(short_name(function->name));
        }
        return section(title("Functions") + coverage(), rows, 2);
    }

    [[nodiscard]] std::string lines() const {
        const std::vector<Line> sums = sum_lines(profile_);
        std::vector<Cells> rows{header("self")};
        rows[0].insert(rows[0].end(), {"line", "function", ""});
        SourceTexts texts{profile_.sources};
        std::int64_t covered = 0;
        for (const Line& line : sums) covered += line.self[column_];
        for (const Line* line : largest(sums, top_, [&](const Line& row) {
                 return matches(at(profile_.functions, row.function).name) ? row.self[column_] : 0;
             })) {
            Cells& cells = rows.emplace_back(counts(line->self));
            cells.push_back(position(line->source, line->line));
            std::string name = short_name(at(profile_.functions, line->function).name, 40);
            if (line->inlining != none) {
                const Index inlined = at(profile_.inlinings, line->inlining).name;
                name.insert(0, short_name(at(profile_.inlined_names, inlined), 40) + " in ");
            }
            cells.push_back(cut(name, 64));
            cells.push_back(
                cut(core::printable(core::trimmed(texts.line(line->source, line->line))), 60));
        }
        const std::string lack = fmt::format("; {} has no line information. Fix: compile with -g",
                                             percent(whole_ - covered));
        return section(title("Lines") + (covered < whole_ / 10 * 9 ? lack : ""), rows, 3);
    }

    [[nodiscard]] std::string inlined() const {
        const std::vector<InlinedSum> sums = sum_inlined(profile_);
        std::vector<Cells> rows{header("self")};
        rows[0].insert(rows[0].end(), {"with inlined", "%", "function"});
        for (const InlinedSum* sum : largest(sums, top_, [&](const InlinedSum& row) {
                 return matches(at(profile_.inlined_names, row.name)) ? row.total[column_] : 0;
             })) {
            Cells& cells = rows.emplace_back(counts(sum->self));
            add_share(cells, sum->total);
            cells.push_back(short_name(at(profile_.inlined_names, sum->name)));
        }
        return section(title("Inlined functions"), rows, 1);
    }

    [[nodiscard]] std::string calls() const {
        const auto name = [&](Index function) -> auto& {
            return at(profile_.functions, function).name;
        };
        std::vector<Cells> rows{header("total")};
        if (has_calls()) rows[0].emplace_back("calls");
        rows[0].insert(rows[0].end(), {"line", "call"});
        for (const Call* call : largest(profile_.calls, top_, [&](const Call& row) {
                 return matches(name(row.caller)) || matches(name(row.callee)) ? row.total[column_]
                                                                               : 0;
             })) {
            Cells& cells = rows.emplace_back(counts(call->total));
            if (has_calls()) cells.push_back(with_thousands(call->calls));
            cells.push_back(position(call->source, call->line));
            cells.push_back(short_name(name(call->caller), 50) + " -> " +
                            short_name(name(call->callee), 50));
        }
        return section(title("Calls"), rows, 2);
    }

private:
    // Between characters.
    static std::string cut(std::string text, std::size_t room) {
        if (text.size() <= room) return text;
        for (room -= 3; room > 0 && (static_cast<unsigned char>(text[room]) & 0xC0U) == 0x80;)
            --room;
        return text.erase(room) + "...";
    }

    [[nodiscard]] bool has_calls() const {
        return !profile_.frames.empty() && profile_.samples.empty();
    }
    [[nodiscard]] bool matches(const std::string& name) const {
        return options_.match.empty() || core::name_contains(name, options_.match);
    }
    [[nodiscard]] std::string percent(std::int64_t part) const { return percent_of(part, whole_); }
    [[nodiscard]] std::string position(Index source, int line) const {
        return source == none
                   ? ""
                   : fmt::format("{}:{}", file_name(at(profile_.sources, source).path), line);
    }

    [[nodiscard]] std::string title(const char* what) const {
        return fmt::format("{}: {} ({})", what, core::printable(events_[column_].name),
                           label_of(recording_, column_));
    }
    [[nodiscard]] std::string coverage() const {
        if (profile_.samples.empty()) return "";
        return fmt::format("; {} samples stand for {} of the total",
                           with_thousands(profile_.samples[column_]),
                           percent_of(whole_, events_[column_].totals[0]));
    }

    [[nodiscard]] Cells header(const char* first) const {
        Cells cells;
        for (std::size_t other = 0; other < events_.size(); ++other) {
            if (other == column_ || options_.event) continue;
            const std::string label = label_of(recording_, other);
            cells.push_back(core::printable(events_[other].name) +
                            (label == label_of(recording_, column_) ? "" : " (" + label + ')'));
        }
        cells.insert(cells.begin(), {first, "%"});
        return cells;
    }
    void add_share(Cells& cells, const Counts& row) const {
        cells.insert(cells.end(), {with_thousands(row[column_]), percent(row[column_])});
    }
    [[nodiscard]] Cells counts(const Counts& row) const {
        Cells cells;
        add_share(cells, row);
        for (std::size_t other = 0; other < row.size(); ++other)
            if (other != column_ && !options_.event) cells.push_back(with_thousands(row[other]));
        return cells;
    }

    const Recording& recording_;
    const Profile& profile_;
    const ViewOptions& options_;
    std::vector<Event> events_;
    std::size_t column_;
    std::int64_t whole_;
    std::size_t top_;
};

std::string part_of(const Recording& recording, const ViewOptions& options, Part part) {
    const auto require = [](bool holds, const char* cause, const char* fix) {
        if (!holds) core::Refusal{Status::invalid, cause, fix}.raise();
    };
    switch (part) {
        case Part::totals:
            return recording.ranks ? totals_over_ranks(recording) : totals_of(recording);
        case Part::outliers:
        case Part::ranks:
            require(recording.ranks.has_value(), "this is one file, and not a job of several ranks",
                    "name all the ranks' files");
            return part == Part::ranks ? ranks_table(recording)
                                       : outliers_table(recording, options);
        case Part::regions:
            require(recording.regions.has_value(), "the file has no regions",
                    "count with --regions");
            return regions_of(recording, options);
        case Part::functions: return ProfileTables{recording, options}.functions();
        case Part::lines: return ProfileTables{recording, options}.lines();
        case Part::inlined: return ProfileTables{recording, options}.inlined();
        case Part::calls:
            require(!require_profile(recording).frames.empty(), "the profile has no calls",
                    "record without --flat");
            return ProfileTables{recording, options}.calls();
        case Part::timeline:
            require(!recording.timeline.empty() && !recording.runs.empty(),
                    "the file has no timeline", "record with -I MS");
            return timeline_of(recording);
    }
    return "";
}

}  // namespace

std::string table_view(const Recording& recording, const ViewOptions& options) {
    std::vector<Part> parts = options.parts;
    if (parts.empty()) {
        parts = {Part::totals};
        if (recording.regions) parts.push_back(Part::regions);
        if (recording.ranks) parts.push_back(Part::outliers);
        if (recording.profile) parts.insert(parts.end(), {Part::functions, Part::lines});
    }
    if (!recording.profile && options.event)
        column_of(recording.regions ? recording.regions->events : recording.events, options.event);
    std::string text = title_of(recording) + '\n' + setting_of(recording) + '\n';
    for (const Part part : parts) text += part_of(recording, options, part);
    for (const std::string& note : notes_on(recording)) text += "\nNote: " + note + '\n';
    return text;
}

}  // namespace tallis::report
