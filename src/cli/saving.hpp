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

// `tallis report`, and the name if there is one, as a shell takes it.
std::string report_command(const std::optional<std::string>& name);

// A file that is known, before the run, to be writable. Members may throw Error.
class ResultFile {
public:
    // With no name it is the default one, which keeps an earlier file as `.old`.
    explicit ResultFile(const std::optional<std::string>& pattern);

    [[nodiscard]] const std::string& path() const { return path_; }
    // Leaves a mark until `save`, so that if Tallis is killed, no earlier file passes for this run.
    void begin(const report::Recording& recording) const;
    // If it fails even so, the error names the place where the counts went.
    void save(const report::Recording& recording) const;

private:
    std::string path_;
    bool keeps_old_;
};

}  // namespace tallis::cli
