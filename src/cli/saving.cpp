#include "cli/saving.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "report/file/context.hpp"
#include "report/file/json.hpp"
#include "report/file/storage.hpp"
#include "sources/registry.hpp"

namespace tallis::cli {

report::Recording begin_recording(const StatOptions& options, const Counting& counting) {
    report::Recording recording = report::begin_recording(options.command);
    recording.subject = counting.subject();
    recording.method = counting.first().method();
    recording.model = sources::model_of(counting.first());
    if (options.run.stable)
        recording.stable = {static_cast<int>(options.run.cpu_level), options.run.seed};
    return recording;
}

report::Run run_of(int wait_status, std::chrono::nanoseconds elapsed, bool perturbed) {
    return {.elapsed_ns = elapsed.count(),
            .perturbed = perturbed,
            .exit_status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 0,
            .signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0};
}

ResultFile::ResultFile(const std::optional<std::string>& pattern)
    : path_{report::expand_path(pattern.value_or(default_result))}, keeps_old_{!pattern} {
    report::require_writable(path_);
}

void ResultFile::save(const report::Recording& recording) const {
    const std::string text = to_json(recording);
    if (keeps_old_) std::rename(path_.c_str(), (path_ + ".old").c_str());
    try {
        report::replace_file(path_, text);
    } catch (const Error& error) {
        // The run may have taken hours. Only this user may look in the folder.
        std::error_code ignored;
        std::string spare = std::filesystem::temp_directory_path(ignored) / "tallis-XXXXXX";
        if (mkdtemp(spare.data()) == nullptr) throw;
        report::replace_file(spare += "/tallis.json", text);
        throw Error{error.status(), error.what() + (" The result is in " + spare)};
    }
}

}  // namespace tallis::cli
