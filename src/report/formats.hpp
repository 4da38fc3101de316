// The ways to print a summary. docs/command.md shows each.
#pragma once

#include <string>
#include <string_view>

#include "report/summary.hpp"

namespace tallis::report {

// For an interval, only its lines, each with the time.
std::string table(const Summary& summary);
// These two are those of `perf stat -x` and `perf stat -j`.
std::string separated_values(const Summary& summary, std::string_view separator);
std::string json_lines(const Summary& summary);

// In seconds, with all nine decimals.
std::string time_stamp(std::chrono::nanoseconds time);

}  // namespace tallis::report
