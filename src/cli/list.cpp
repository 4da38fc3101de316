// tallis list: the events that can be counted here, and why the rest cannot.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/output.hpp"
#include "cli/subcommands.hpp"
#include "core/description.hpp"
#include "report/json_string.hpp"
#include "report/metric_groups.hpp"
#include "sources/registry.hpp"

namespace tallis::cli {
namespace {

struct Entry {
    core::Description event;
    std::string_view alias;
    std::string heading;
};

std::string heading_for(const core::Description& event, const core::Listing& listing) {
    if (event.refusal) return "Not available: " + event.refusal->text();
    return listing.group == "preset" ? "PAPI presets:"
                                     : fmt::format("From the {} source:", event.source);
}

// A vendor's table may use a field that this kernel lacks.
core::Description describe_or_refuse(const std::string& name, const core::SetOptions& set) {
    try {
        return describe(sources::catalogue(), name, set);
    } catch (const Error& error) {
        const std::string_view text = error.what();
        return {.name = name,
                .refusal =
                    core::Refusal{error.status(), std::string{text.substr(0, text.find(". Fix: "))},
                                  "use a newer kernel, or tables that match this one"}};
    }
}

std::vector<Entry> entries_for(const ListOptions& options) {
    core::SetOptions set{.target{.command = core::CommandOptions{}}, .method = options.method};
    if (options.model) set.target.model = true;
    set.method = set.asked_method();
    const core::Catalogue& catalogue = sources::catalogue();
    std::vector<Entry> entries;
    for (const core::Listing& listing : options.native ? catalogue.discover() : catalogue.list()) {
        if (!core::name_contains(listing.name, options.pattern) &&
            !core::name_contains(listing.alias, options.pattern))
            continue;
        const core::Description event = describe_or_refuse(listing.name, set);
        entries.push_back({event, listing.alias, heading_for(event, listing)});
    }
    std::stable_partition(entries.begin(), entries.end(),
                          [](const Entry& entry) { return !entry.event.refusal; });
    return entries;
}

std::string json_lines(std::span<const Entry> entries) {
    using report::json_string;
    std::string text;
    for (const auto& [event, alias, heading] : entries) {
        text += fmt::format(R"({{"event": {}, "alias": {}, "unit": {}, "description": {}, )",
                            json_string(event.name), json_string(alias), json_string(event.unit),
                            json_string(event.description));
        text +=
            event.refusal
                ? fmt::format(R"("available": false, "cause": {}, "fix": {})",
                              json_string(event.refusal->cause), json_string(event.refusal->fix))
                : fmt::format(R"("available": true, "origin": {}, "formula": {})",
                              json_string(name_of(event.origin)), json_string(event.formula));
        text += "}\n";
    }
    return text;
}

std::string sections(std::span<Entry> entries) {
    std::string text;
    while (!entries.empty()) {
        const std::string heading = entries.front().heading;
        const auto rest =
            std::stable_partition(entries.begin(), entries.end(),
                                  [&](const Entry& one) { return one.heading == heading; });
        text += (text.empty() ? "" : "\n") + heading + '\n';
        for (const Entry& entry : std::span{entries.begin(), rest}) {
            const core::Description& event = entry.event;
            text += fmt::format("  {:<28} {:<9} {}", event.name,
                                event.refusal ? "" : name_of(event.origin),
                                core::printable(event.description));
            if (!event.unit.empty()) text += fmt::format(" [{}]", event.unit);
            text += entry.alias.empty() ? "\n" : fmt::format(" (also {})\n", entry.alias);
        }
        entries = {rest, entries.end()};
    }
    return text;
}

std::string describe_groups(const ListOptions& options) {
    std::string text;
    for (const report::MetricGroup& group : report::metric_groups()) {
        const std::string names = core::printable(fmt::format("{}", fmt::join(group.names, ", ")));
        if (!core::name_contains(names, options.pattern)) continue;
        std::vector<std::string> metrics;
        for (const report::MetricFormula& metric : group.metrics)
            metrics.push_back(options.json ? report::json_string(metric.name()) : metric.name());
        text += options.json
                    ? fmt::format(R"({{"group": {}, "description": {}, "metrics": [{}]}})",
                                  report::json_string(group.names.front()),
                                  report::json_string(group.about), fmt::join(metrics, ", "))
                    : fmt::format("{}: {}\n  {}", names, group.about, fmt::join(metrics, "\n  "));
        text += '\n';
    }
    return text;
}

}  // namespace

int run_list(const ListOptions& options) {
    if (options.groups) {
        write_text(STDOUT_FILENO, describe_groups(options));
        return 0;
    }
    std::vector<Entry> entries = entries_for(options);
    if (entries.empty() && !options.pattern.empty()) {
        core::Refusal{Status::unknown_event,
                      "no event's name holds " + core::quote(options.pattern),
                      "`tallis list --all` and `tallis list --native` show the names"}
            .raise();
    }
    const std::size_t hidden = std::erase_if(
        entries, [&](const Entry& entry) { return entry.event.refusal && !options.all; });
    std::string text = options.json ? json_lines(entries) : sections(entries);
    if (hidden != 0 && !options.json)
        text += fmt::format("{}{} cannot be counted here; --all says why.\n",
                            text.empty() ? "" : "\n", hidden);
    write_text(STDOUT_FILENO, text);
    return 0;
}

}  // namespace tallis::cli
