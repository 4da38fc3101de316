// Picks one job from among result files, and merges its ranks.
#pragma once

#include <optional>
#include <string>

#include "report/file/recording.hpp"
#include "report/ranks/job_files.hpp"

namespace tallis::report {

struct JobChoice {
    std::optional<std::string> job;  // by default the newest
    bool needs_profile = true;
};

// A file that was named alone is taken as it is. Throws Error.
Recording open_results(const ResultFiles& files, const JobChoice& choice = {});

}  // namespace tallis::report
