// Finds the files that a name stands for: one result file, or one for each rank of a job.
#pragma once

#include <span>
#include <string>
#include <vector>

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
// `run.0.json` and the rest. There is at least one. Throws Error.
ResultFiles find_results(std::span<const std::string> names);

// `trace` is all that the newest run has left: a journal, or the mark that it began.
[[noreturn]] void raise_unfinished(const std::string& trace);

}  // namespace tallis::report
