// Picks one job from among result files, and merges its ranks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/file/recording.hpp"
#include "report/ranks/job_files.hpp"

namespace tallis::report {

struct JobChoice {
    std::optional<std::string> job;  // by default the newest
    bool needs_profile = true;
};

struct OpenedResults {
    Recording recording;
    std::vector<std::string> paths;  // of the run that was chosen
};

// A file that was named alone is taken as it is. Throws Error.
OpenedResults open_results(const ResultFiles& files, const JobChoice& choice = {});

}  // namespace tallis::report
