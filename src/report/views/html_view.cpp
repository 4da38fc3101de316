// One page with all that it needs. Its own text is in src/report/page.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <functional>
#include <utility>

#include "core/event_name.hpp"
#include "report/file/json.hpp"
#include "report/file/source_text.hpp"
#include "report/json_string.hpp"
#include "report/views/labels.hpp"
#include "report/views/rank_page.hpp"
#include "report/views/sums.hpp"
#include "report/views/views.hpp"

namespace tallis::report {
namespace {

constexpr std::size_t most_lines = 1000;  // for each event
constexpr std::size_t most_calls = 20'000;

constexpr std::string_view page =
#include "page_html.inc"
    ;
constexpr std::string_view style =
#include "page_css.inc"
    ;
constexpr std::string_view library =
#include "chart_js.inc"
    ;
constexpr std::string_view library_licence =
#include "chart_licence.inc"
    ;
// In the order of their files' names, which puts main.js after what it uses.
constexpr std::array scripts{
#include "page_js.inc"
};

// Those that are among the largest for any event.
template <typename Row>
std::vector<Row> only_largest(const std::vector<Row>& rows, Counts Row::*counts, std::size_t most) {
    std::vector<bool> stays(rows.size());
    for (std::size_t event = 0; !rows.empty() && event < (rows[0].*counts).size(); ++event) {
        for (const Row* row :
             largest(rows, most, [&](const Row& one) { return (one.*counts)[event]; }))
            stays[static_cast<std::size_t>(row - rows.data())] = true;
    }
    std::vector<Row> kept;
    for (std::size_t row = 0; row < rows.size(); ++row)
        if (stays[row]) kept.push_back(rows[row]);
    return kept;
}

template <typename Items, typename Text>
std::string json_list(const Items& items, Text text) {
    std::string list;
    for (const auto& item : items) list += (list.empty() ? "" : ",") + json_string(text(item));
    return '[' + list + ']';
}

std::string data_of(Recording recording, const ViewOptions& options) {
    const auto label = [](const Event& event) { return label_of(event); };
    std::string data = fmt::format(
        R"({{"title":{},"setting":{},"notes":{},"labels":{})", json_string(title_of(recording)),
        json_string(setting_of(recording)), json_list(notes_on(recording), std::identity{}),
        json_list(recording.events, label));
    if (recording.ranks) data += R"(,"ranks":)" + rank_page_data(recording);
    recording.ranks.reset();
    if (recording.regions) {
        RegionSums sums = sum_regions(*recording.regions, options.per_thread);
        const auto threads = [&](const Region& row) {
            return options.per_thread ? thread_of(row) : std::to_string(row.threads);
        };
        data +=
            fmt::format(R"(,"regionLabels":{},"regionThreads":{})",
                        json_list(recording.regions->events, label), json_list(sums.rows, threads));
        recording.regions->rows = std::move(sums.rows);
    }
    if (recording.profile) {
        Profile& profile = *recording.profile;
        profile.lines = only_largest(sum_lines(profile), &Line::self, most_lines);
        profile.calls = only_largest(profile.calls, &Call::total, most_calls);
        profile.frames = frames_of(profile);
        SourceTexts texts{profile.sources};
        std::vector<std::string> inlined;
        for (Line& line : profile.lines) {
            const Index call = std::exchange(line.inlining, none);
            inlined.push_back(
                call != none ? at(profile.inlined_names, at(profile.inlinings, call).name) : "");
        }
        profile.inlinings.clear();
        profile.inlined_names.clear();
        const auto text = [&](const Line& line) {
            return options.with_source ? core::trimmed(texts.line(line.source, line.line)) : "";
        };
        data += fmt::format(R"(,"firstColumn":{},"inlined":{},"texts":{})",
                            column_of(profiled_events(recording), options.event),
                            json_list(inlined, std::identity{}), json_list(profile.lines, text));
    }
    data += R"(,"result":)" + to_json(recording) + '}';

    // Without a `<`, no name can end the element that holds the data.
    std::string safe;
    for (const char letter : data) letter == '<' ? safe += "\\u003c" : safe += letter;
    return safe;
}

}  // namespace

std::string html_view(const Recording& recording, const ViewOptions& options) {
    const bool has_charts = !recording.timeline.empty() || recording.roofline;
    std::string text{page};
    const auto fill = [&](std::string_view mark, std::string_view contents) {
        text.replace(text.find(mark), mark.size(), contents);
    };
    // From the last to the first, so that no mark is looked for in what has been filled in.
    fill("/*scripts*/", fmt::format("{}", fmt::join(scripts, "\n")));
    fill("/*library*/", has_charts ? fmt::format("/*\n{}*/\n{}", library_licence, library) : "");
    fill("/*data*/", data_of(recording, options));
    fill("/*style*/", style);
    return text;
}

}  // namespace tallis::report
