// The syntax of event names and lists: `[source:::]name[:modes]`, separated by commas.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tallis::core {

inline constexpr std::size_t longest_event_name = 1024;
inline constexpr std::size_t longest_event_list = 65536;
inline constexpr std::string_view blanks = " \t\r\n";
inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// The processor modes in which an event counts.
enum class Modes : std::uint8_t { unspecified = 0, user = 1, kernel = 2, both = 3 };

constexpr bool includes_kernel(Modes modes) {
    return modes == Modes::kernel || modes == Modes::both;
}

struct EventName {
    std::string_view source;  // empty: any
    std::string_view name;
    Modes modes = Modes::unspecified;
};

// These three throw Error on bad syntax. A list drops spaces and empty fields; a line break
// separates as a comma does, and a comma within `pmu/.../` or `{...}` does not.
std::vector<std::string_view> split_event_list(std::string_view list);
// The members of `{a,b}[:modes]`, each with the group's modes unless it has its own.
std::vector<std::string> split_event_group(std::string_view group);
EventName parse_event_name(std::string_view text);

// Names match whatever their letter case, and `_` matches `-`.
bool same_name(std::string_view left, std::string_view right);
bool name_contains(std::string_view name, std::string_view part);

// Up to three of `known` that `name` may have been meant as, the likeliest first.
std::vector<std::string_view> nearest_names(std::string_view name,
                                            std::span<const std::string_view> known);

std::string_view trimmed(std::string_view text);
// With `?` for each control character, so that it cannot break a line or drive a terminal.
std::string printable(std::string_view text);
// For a message: printable, in quotes, and cut if long.
std::string quote(std::string_view text);

}  // namespace tallis::core
