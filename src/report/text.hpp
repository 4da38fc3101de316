// Numbers and names, as people and spreadsheets read them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tallis::report {

// With a comma between each three digits before the point.
std::string with_thousands(std::string number);
std::string with_thousands(std::int64_t number);
// With one decimal, and never 0.0% for a part that is there.
std::string percent_of(std::int64_t part, std::int64_t whole);

// In quotes, if it holds the separator or a quote.
std::string quoted_field(std::string field, std::string_view separator);
// A program chooses its own names, so one must neither split a line nor run in a spreadsheet.
std::string text_field(std::string_view text, std::string_view separator);

// Printable, and if it is longer than `room`, without template arguments and then parameters.
std::string short_name(std::string_view name, std::size_t room = 90);

}  // namespace tallis::report
