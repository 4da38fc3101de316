#include "core/presets.hpp"

#include <algorithm>
#include <vector>

#include "core/event_name.hpp"

namespace tallis::core {
namespace {

std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view taken = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return trimmed(taken);
}

std::vector<Preset> parse(std::string_view table) {
    std::vector<Preset> rows;
    while (!table.empty()) {
        std::string_view line = take_until(table, '\n');
        if (line.empty() || line.starts_with('#')) continue;
        rows.push_back(
            {take_until(line, '|'), take_until(line, '|'), take_until(line, '|'), trimmed(line)});
    }
    return rows;
}

}  // namespace

std::span<const Preset> presets() {
    // Never destroyed, since a program may count in its exit handlers.
    static const auto& rows = *new auto(parse(
#include "presets.inc"
        ));
    return rows;
}

}  // namespace tallis::core
