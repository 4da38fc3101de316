#include "core/presets.hpp"

#include <vector>

#include "core/event_name.hpp"
#include "core/text.hpp"

namespace tallis::core {
namespace {

std::vector<Preset> parse(std::string_view table) {
    std::vector<Preset> rows;
    for (std::string_view line : data_lines(table)) {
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
