// tallis list: the events that can be counted here, and why the rest cannot.
#include <fmt/core.h>

#include <algorithm>

#include "cli/output.hpp"
#include "cli/subcommands.hpp"
#include "core/description.hpp"
#include "report/json_string.hpp"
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

std::vector<Entry> entries_for(const ListOptions& options) {
    const core::SetOptions set{.target{.command = core::CommandOptions{}},
                               .method = options.method};
    std::vector<Entry> entries;
    for (const core::Listing& listing : sources::catalogue().list()) {
        if (!core::name_contains(listing.name, options.pattern) &&
            !core::name_contains(listing.alias, options.pattern))
            continue;
        const core::Description event = describe(sources::catalogue(), listing.name, set);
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
                                event.refusal ? "" : name_of(event.origin), event.description);
            if (!event.unit.empty()) text += fmt::format(" [{}]", event.unit);
            text += entry.alias.empty() ? "\n" : fmt::format(" (also {})\n", entry.alias);
        }
        entries = {rest, entries.end()};
    }
    return text;
}

}  // namespace

int run_list(const ListOptions& options) {
    std::vector<Entry> entries = entries_for(options);
    if (entries.empty()) {
        core::Refusal{Status::unknown_event,
                      "no event's name holds " + core::quote(options.pattern),
                      "`tallis list --all` shows every name"}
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
