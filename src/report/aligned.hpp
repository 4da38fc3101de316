// Rows of text as columns.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tallis::report {

// `sides` has an `l` or an `r` for each column. A row of one cell is a line that stands apart.
std::string aligned(std::span<const std::vector<std::string>> rows, std::string_view sides);

using Cells = std::vector<std::string>;
// Under a title. The last `names` columns are text, and the others numbers.
std::string section(const std::string& title, const std::vector<Cells>& rows, std::size_t names);

}  // namespace tallis::report
