// Has the commands that start while it exists count their regions, and gathers what they counted.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "cli/subcommands.hpp"
#include "report/file/recording.hpp"

namespace tallis::cli {

// Members may throw Error.
class RegionJournals {
public:
    RegionJournals(const std::string& events, const StatOptions& options);
    RegionJournals(const RegionJournals&) = delete;
    RegionJournals& operator=(const RegionJournals&) = delete;
    ~RegionJournals();

    // Its regions, or a note that there were none.
    void add_to(report::Recording& recording) const;

private:
    void set_variable(const char* name, const std::string& value);

    std::string folder_;
    std::map<std::string, std::optional<std::string>> old_variables_;
};

}  // namespace tallis::cli
