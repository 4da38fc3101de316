// Finds the files that a name stands for: one result file, or one for each rank of a job.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/file/recording.hpp"

namespace tallis::report {

struct ResultFiles {
    std::vector<std::string> paths;
    bool is_one = false;  // a single file, named outright
    // Those that ranks write under one name, where a later run replaces an earlier one.
    bool is_by_name = false;
    std::string name;  // for messages
    std::string note;
};

// Each name is a file, a folder, or the name that the ranks were given, as `run.json` for
// `run.0.json` and the rest. There is at least one.
ResultFiles find_results(std::span<const std::string> names);

// `run.2.0.json` is of the job `run.2.json`. It is of `run.json` only if a program that counts its
// own regions put its process id there.
bool is_under_name(const Recording& heading, const std::string& path, const std::string& name);

}  // namespace tallis::report
