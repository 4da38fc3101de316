#include "cli/saving.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <filesystem>

#include "core/event_name.hpp"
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

std::string report_command(const std::optional<std::string>& name) {
    if (!name) return "tallis report";
    const std::string word = (name->starts_with('-') ? "./" : "") + core::printable(*name);
    const auto is_plain = [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
               std::string_view{"%+,-./:@_"}.find(letter) != std::string_view::npos;
    };
    if (std::ranges::all_of(word, is_plain)) return "tallis report " + word;
    std::string command = "tallis report '";
    for (const char letter : word) command += letter == '\'' ? R"('\'')" : std::string{letter};
    return command + '\'';
}

ResultFile::ResultFile(const std::optional<std::string>& pattern)
    : path_{report::expand_path(pattern.value_or(default_result))}, keeps_old_{!pattern} {
    report::require_writable(path_);
}

void ResultFile::begin(const report::Recording& recording) const {
    if (!report::is_stream(path_))
        report::replace_file(path_ + report::begun_extension, to_json(recording));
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
    unlink((path_ + report::begun_extension).c_str());
}

}  // namespace tallis::cli
