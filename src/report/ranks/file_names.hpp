// Which files were written under a name, such as `run.json` or `run-%r.json`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/file/recording.hpp"

namespace tallis::report {

// Those whose names are `start` as it stands, and then fit the glob `rest`.
std::vector<std::string> files_beginning(std::string_view start, const std::string& rest);
// The journals of the processes that were to write that file, and did not.
std::vector<std::string> journals_of(const std::string& path);

// By their names alone, and with what unfinished ranks leave.
std::vector<std::string> files_of_ranks(const std::string& name);
// Whether the rank that the file tells of, if given `name`, writes that very file. So
// `run.2.0.json` is of `run.2.json`, and of `run.json` only if 2 is the id of its process.
bool is_under_name(const Recording& heading, const std::string& path, const std::string& name);

}  // namespace tallis::report
