// The terminal's tables of a merged job. Each needs `job.ranks`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/ranks/spread.hpp"
#include "report/views/views.hpp"

namespace tallis::report {

std::string totals_over_ranks(const Recording& job);
std::string regions_over_ranks(const Recording& job, std::size_t column,
                               const ViewOptions& options);
std::string outliers_table(const Recording& job, const ViewOptions& options);
// A row for each rank.
std::string ranks_table(const Recording& job);

// The imbalance and the highest rank, as two cells.
std::vector<std::string> imbalance_cells(const std::optional<Spread>& spread);

}  // namespace tallis::report
