// What `stat` and `record` share on the way to a result file.
#pragma once

#include <chrono>
#include <string>

#include "cli/counting.hpp"
#include "report/file/recording.hpp"

namespace tallis::cli {

// With the method and its settings, and no run yet.
report::Recording begin_recording(const StatOptions& options, const Counting& counting);
report::Run run_of(int wait_status, std::chrono::nanoseconds elapsed, bool perturbed);

// A file that is known, before the run, to be writable. Members may throw Error.
class ResultFile {
public:
    // With no name it is the default one, which keeps an earlier file as `.old`.
    explicit ResultFile(const std::optional<std::string>& pattern);

    [[nodiscard]] const std::string& path() const { return path_; }
    // If it fails even so, the error names the place where the counts went.
    void save(const report::Recording& recording) const;

private:
    std::string path_;
    bool keeps_old_;
};

}  // namespace tallis::cli
