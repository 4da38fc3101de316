#include "translator/loader/script_line.hpp"

#include <algorithm>

namespace tallis::translator {

std::optional<ScriptLine> parse_script_line(std::string_view header) {
    constexpr std::string_view blanks{" \t"};
    const auto skip_blanks = [&](std::string_view text) {
        return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
    };
    if (!header.starts_with("#!")) return std::nullopt;

    // The kernel pads a short file with zeros, and trims the line before it looks for a zero.
    header = header.substr(0, script_header_size);
    const bool is_padded = header.size() < script_header_size - 1;
    const std::size_t newline = header.substr(0, header.find('\0')).find('\n');
    const bool is_cut_off =
        newline == std::string_view::npos && header.size() == script_header_size;

    // The argument may be cut short, but the interpreter's name may not.
    if (is_cut_off &&
        skip_blanks(header.substr(2)).find_first_of({" \t\0", 3}) == std::string_view::npos) {
        return std::nullopt;
    }
    std::string_view line = header.substr(0, std::min(newline, script_header_size - 1)).substr(2);
    if (newline != std::string_view::npos || !is_padded)
        line = line.substr(0, line.find_last_not_of(blanks) + 1);
    line = skip_blanks(line.substr(0, line.find('\0')));
    if (line.empty()) return std::nullopt;
    ScriptLine parsed{line.substr(0, line.find_first_of(blanks))};
    if (parsed.interpreter.size() < line.size())
        parsed.argument = skip_blanks(line.substr(parsed.interpreter.size()));
    return parsed;
}

}  // namespace tallis::translator
