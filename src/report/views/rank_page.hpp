// What the page shows of a merged job, as JSON. Its size is bounded, however many the ranks.
#pragma once

#include <string>

#include "report/file/recording.hpp"

namespace tallis::report {

std::string rank_page_data(const Recording& job);

}  // namespace tallis::report
