// Reads the #! line of a script by the kernel's rules.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace tallis::translator {

// How much of a file the kernel looks at.
inline constexpr std::size_t script_header_size = 256;

struct ScriptLine {
    std::string_view interpreter;
    std::optional<std::string_view> argument;  // all the rest, as one
};

// Nothing if the kernel would not take `header`, the start of a file, for a script.
std::optional<ScriptLine> parse_script_line(std::string_view header);

}  // namespace tallis::translator
