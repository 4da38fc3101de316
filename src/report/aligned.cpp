#include "report/aligned.hpp"

#include <algorithm>

namespace tallis::report {

namespace {

// In characters, and not in bytes.
std::size_t width_of(std::string_view text) {
    return static_cast<std::size_t>(
        std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; }));
}

}  // namespace

std::string aligned(std::span<const std::vector<std::string>> rows, std::string_view sides) {
    std::vector<std::size_t> widths(sides.size());
    for (const std::vector<std::string>& row : rows) {
        for (std::size_t column = 0; column < row.size() && row.size() > 1; ++column)
            widths[column] = std::max(widths[column], width_of(row[column]));
    }
    std::string text;
    for (const std::vector<std::string>& row : rows) {
        std::string line;
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::string& cell = row[column];
            const std::string padding(row.size() > 1 ? widths[column] - width_of(cell) : 0, ' ');
            line.append(sides[column] == 'r' ? padding + cell : cell + padding).append("  ");
        }
        text.append(line.erase(line.find_last_not_of(' ') + 1)).push_back('\n');
    }
    return text;
}

std::string section(const std::string& title, const std::vector<Cells>& rows, std::size_t names) {
    const std::string sides = std::string(rows[0].size() - names, 'r') + std::string(names, 'l');
    return '\n' + title + '\n' + aligned(rows, sides);
}

}  // namespace tallis::report
