#include "report/text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/event_name.hpp"

namespace tallis::report {
namespace {

// Leaves it as it is unless the brackets balance.
std::string without(const std::string& name, char open, char close) {
    constexpr std::string_view keyword = "operator";
    std::string kept;
    int depth = 0;
    for (std::size_t next = 0; next < name.size() && depth >= 0; ++next) {
        const std::string_view rest = std::string_view{name}.substr(next);
        const std::size_t whole = rest.starts_with(keyword)
                                      ? rest.find_first_not_of("<>=-", keyword.size())
                                  : rest.starts_with("(anonymous namespace)") ? rest.find(')') + 1
                                                                              : 0;
        if (whole != 0) {
            if (depth == 0) kept += rest.substr(0, whole);
            next += std::min(whole, rest.size()) - 1;
            continue;
        }
        if (name[next] == close && --depth == 0 && !kept.ends_with("...") && name[next - 1] != open)
            kept += "...";
        if (depth == 0) kept += name[next];
        if (name[next] == open) ++depth;
    }
    return depth == 0 ? kept : name;
}

}  // namespace

std::string with_thousands(std::string number) {
    const std::size_t first_digit = number.starts_with('-') ? 1 : 0;
    for (std::size_t at = std::min(number.find('.'), number.size()); at > first_digit + 3;)
        number.insert(at -= 3, ",");
    return number;
}

std::string with_thousands(std::int64_t number) {
    return with_thousands(std::to_string(number));
}

std::string percent_of(std::int64_t part, std::int64_t whole) {
    if (whole == 0) return "-";
    const double percent = 100 * static_cast<double>(part) / static_cast<double>(whole);
    return percent > 0 && percent < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", percent);
}

std::string text_field(std::string_view text, std::string_view separator) {
    std::string field = core::printable(text);
    if (field.find_first_of("=+-@") == 0) field.insert(0, "'");
    return quoted_field(std::move(field), separator);
}

std::string quoted_field(std::string field, std::string_view separator) {
    if (field.find(separator) == std::string::npos && field.find('"') == std::string::npos)
        return field;
    std::string quoted{'"'};
    for (const char letter : field) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

std::string short_name(std::string_view name, std::size_t room) {
    std::string text = core::printable(name);
    if (text.size() > room) text = without(text, '<', '>');
    if (text.size() > room) text = without(text, '(', ')');
    return text;
}

}  // namespace tallis::report
