// A recording as the text of a result file, and back.
#pragma once

#include <string>
#include <string_view>

#include "report/file/recording.hpp"

namespace tallis::report {

std::string to_json(const Recording& recording);
// Throws Error, whose message calls the file `name`. What it returns has passed `fault_in`.
Recording from_json(std::string_view text, std::string_view name);

// Empty if every index, length and sum is such that a view may rely on it.
std::string fault_in(const Recording& recording);

// These two throw Error.
[[noreturn]] void raise_foreign(std::string_view name, std::string_view head);
[[noreturn]] void raise_damaged(std::string_view name, const std::string& fault);

}  // namespace tallis::report
