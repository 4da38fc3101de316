// Source text, with each line's counts beside it.
#include <fmt/format.h>

#include <map>
#include <set>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "report/aligned.hpp"
#include "report/file/source_text.hpp"
#include "report/text.hpp"
#include "report/views/labels.hpp"
#include "report/views/sums.hpp"
#include "report/views/views.hpp"

namespace tallis::report {
namespace {

constexpr int context = 3;

using Place = std::pair<Index, int>;

struct Cost {
    Place place;
    std::int64_t self = 0;
    std::int64_t inlined = 0;
    std::int64_t called = 0;
};

std::map<Place, Cost> costs_of(const Profile& profile, std::size_t column,
                               const std::string& match) {
    std::vector<bool> wanted;
    for (const Function& function : profile.functions)
        wanted.push_back(core::name_contains(function.name, match));
    std::map<Place, Cost> costs;
    const auto cost = [&](Place place) -> Cost& {
        return costs.try_emplace(place, Cost{place}).first->second;
    };
    for (const Line& line : profile.lines) {
        if (!wanted[static_cast<std::size_t>(line.function)]) continue;
        // A function that is inlined into itself has its line in the chain more than once.
        std::set<Place> seen{{line.source, line.line}};
        cost({line.source, line.line}).self += line.self[column];
        for (Index next = line.inlining; next != none; next = at(profile.inlinings, next).parent) {
            const Inlining& call = at(profile.inlinings, next);
            if (call.source != none && seen.emplace(call.source, call.line).second)
                cost({call.source, call.line}).inlined += line.self[column];
        }
    }
    for (const Call& call : profile.calls) {
        if (call.source != none && wanted[static_cast<std::size_t>(call.caller)] &&
            call.callee != call.caller)
            cost({call.source, call.line}).called += call.total[column];
    }
    return costs;
}

std::string as_shown(std::string_view line) {
    std::string text;
    for (const char letter : line)
        text.append(letter == '\t' ? 4 - text.size() % 4 : 1, letter == '\t' ? ' ' : letter);
    return core::printable(text);
}

}  // namespace

std::string source_view(const Recording& recording, const ViewOptions& options) {
    const Profile& profile = require_profile(recording);
    const std::vector<Event> events = profiled_events(recording);
    const std::size_t column = column_of(events, options.event);
    const std::int64_t whole = sum_profile(profile)[column];
    const std::map<Place, Cost> costs = costs_of(profile, column, options.match);
    std::vector<Cost> listed;
    listed.reserve(costs.size());
    for (const auto& [place, cost] : costs) listed.push_back(cost);
    const std::vector<const Cost*> hottest =
        largest(listed, options.match.empty() ? options.top : SIZE_MAX,
                [](const Cost& cost) { return cost.self + cost.inlined; });
    if (hottest.empty()) {
        core::Refusal{Status::invalid, "none of that code has line information",
                      "compile with -g, and record again"}
            .raise();
    }

    std::vector<Index> files;
    std::map<Index, std::set<int>> shown;
    SourceTexts texts{profile.sources};
    for (const Cost* cost : hottest) {
        const auto [source, line] = cost->place;
        if (!shown.contains(source)) files.push_back(source);
        shown[source].insert(line);
        const int lines = texts.size(source);
        for (int near = std::max(line, context + 1) - context;
             near <= lines && near - context <= line; ++near)
            shown[source].insert(near);
    }

    std::string text = fmt::format(
        "{}\n{} ({}): each line's own, those of code inlined there, and "
        "those of the functions that it calls\n",
        title_of(recording), core::printable(events[column].name), label_of(recording, column));
    const auto number = [](std::int64_t count) { return count != 0 ? with_thousands(count) : ""; };
    for (const Index source : files) {
        text += '\n' + core::printable(at(profile.sources, source).path);
        text += texts.size(source) == 0 ? " (it is not here, or has changed since)\n" : "\n";
        std::vector<std::vector<std::string>> rows{{"self", "%", "inlined", "called", "line", ""}};
        for (const int line : shown[source]) {
            if (rows.size() > 1 && line > 0 && !shown[source].contains(line - 1) &&
                texts.size(source) != 0)
                rows.push_back({"", "", "", "", "...", ""});
            const auto found = costs.find({source, line});
            const Cost cost = found != costs.end() ? found->second : Cost{};
            rows.push_back({number(cost.self), cost.self != 0 ? percent_of(cost.self, whole) : "",
                            number(cost.inlined), number(cost.called), std::to_string(line),
                            as_shown(texts.line(source, line))});
        }
        text += aligned(rows, "rrrrrl");
    }
    return text;
}

}  // namespace tallis::report
