// Finds the files that a name stands for: one result file, or one for each rank of a job.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace tallis::report {

struct ResultFiles {
    std::vector<std::string> paths;
    bool is_one = false;  // a single file, named outright
    bool is_by_name =
        false;  // those that ranks write under one name, where a later run replaces an earlier
    std::string name;  // for messages
    std::string note;
};

// Each name is a file, a folder, or the name that the ranks were given, as `run.json` for
// `run.0.json` and the rest. With no name, it is the newer of `usual` and its ranks' files.
ResultFiles find_results(std::span<const std::string> names, const std::string& usual);

// Whether the rank in its name follows a process id, as in `tallis.4321.0.json`.
bool has_two_tags(const std::string& path, const std::string& name);

}  // namespace tallis::report
