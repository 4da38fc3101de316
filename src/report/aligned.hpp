// Rows of text as columns.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tallis::report {

// `sides` has an `l` or an `r` for each column. A row of one cell is a line that stands apart.
std::string aligned(std::span<const std::vector<std::string>> rows, std::string_view sides);

}  // namespace tallis::report
