#include "translator/loader/script_line.hpp"

#include <algorithm>

namespace tallis::translator {

std::optional<ScriptLine> parse_script_line(std::string_view header) {
    constexpr std::string_view blanks{" \t"};
    const auto skip_blanks = [&](std::string_view text) {
        return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
    };
    if (!header.starts_with("#!")) return std::nullopt;
    header = header.substr(0, script_header_size);
    const std::size_t end = header.find_first_of({"\n\0", 2});
    const bool is_cut_off = end == std::string_view::npos && header.size() == script_header_size;

    // The argument may be cut short, but the interpreter's name may not.
    if (is_cut_off &&
        skip_blanks(header.substr(2)).find_first_of(blanks) == std::string_view::npos) {
        return std::nullopt;
    }
    std::string_view line =
        skip_blanks(header.substr(0, std::min(end, script_header_size - 1)).substr(2));
    line = line.substr(0, line.find_last_not_of(blanks) + 1);
    if (line.empty()) return std::nullopt;
    const std::string_view interpreter = line.substr(0, line.find_first_of(blanks));
    return ScriptLine{interpreter, skip_blanks(line.substr(interpreter.size()))};
}

}  // namespace tallis::translator
