#include "report/ranks/job_files.hpp"

#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "core/event_name.hpp"
#include "report/file/storage.hpp"

namespace tallis::report {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> files_matching(const std::string& pattern) {
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner{&found, globfree};
    glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
    return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

std::string glob_of(std::string_view name, bool has_fields) {
    std::string pattern;
    for (std::size_t next = 0; next < name.size(); ++next) {
        const std::string_view pair = has_fields ? name.substr(next, 2) : "";
        if (pair == "%r" || pair == "%p" || pair == "%h") {
            pattern += pair == "%h" ? "*" : "[0-9]*";
        } else {
            pattern.append(
                std::string_view{"*?[\\"}.find(name[next]) != std::string_view::npos ? "\\" : "");
            pattern += name[next];
        }
        if (pair == "%r" || pair == "%p" || pair == "%h" || pair == "%%") ++next;
    }
    return pattern;
}

// What lies between the stem and the extension of `name`, in the name of one of its ranks' files.
std::string tags_in(const std::string& path, const std::string& name) {
    const std::string own = fs::path{path}.filename();
    const std::string rest =
        own.substr(std::min(fs::path{name}.stem().string().size() + 1, own.size()));
    return rest.substr(0, rest.rfind(fs::path{name}.extension().string()));
}

// With the journals that ranks leave if they are killed.
std::vector<std::string> files_of_ranks(const std::string& name) {
    std::string pattern = glob_of(name, true);
    if (name.find("%r") == std::string::npos) pattern = with_tag(pattern, "[0-9]*");
    std::vector<std::string> paths = files_matching(pattern);
    if (name.find('%') == std::string::npos) {
        std::erase_if(paths, [&](const std::string& path) {
            return tags_in(path, name).find_first_not_of("0123456789.") != std::string::npos;
        });
    }
    for (std::string& journal : files_matching(pattern + ".[0-9]*.journal"))
        paths.push_back(std::move(journal));
    std::ranges::sort(paths);
    paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
    return paths;
}

bool has_newer_ranks(const std::string& name) {
    std::error_code ignored;
    const fs::file_time_type own = fs::last_write_time(name, ignored);
    const auto is_rank = [&](const std::string& path) {
        try {
            const Recording head = load(path, "events");
            return head.rank && head.rank->size != 1 && is_under_name(head, path, name);
        } catch (const Error&) {
            return false;
        }
    };
    return std::ranges::any_of(files_of_ranks(name), [&](const std::string& path) {
        return fs::last_write_time(path, ignored) > own && is_rank(path);
    });
}

}  // namespace

bool is_under_name(const Recording& heading, const std::string& path, const std::string& name) {
    return heading.runs.empty() || name.find('%') != std::string::npos ||
           tags_in(path, name).find('.') == std::string::npos;
}

ResultFiles find_results(std::span<const std::string> names) {
    std::error_code ignored;
    ResultFiles files{.name = names[0]};
    if (names.size() == 1 && !fs::is_directory(files.name, ignored)) {
        // Had the job been one process, it would have replaced that file.
        const bool is_stale =
            fs::is_regular_file(files.name, ignored) && has_newer_ranks(files.name);
        if (is_stale || !fs::exists(files.name, ignored)) files.paths = files_of_ranks(files.name);
        if (files.paths.empty()) return {.paths{files.name}, .is_one = true, .name = files.name};
        files.is_by_name = true;
        if (is_stale)
            files.note = core::quote(files.name) +
                         " itself is older than its ranks' files, and is left out.";
        return files;
    }
    for (const std::string& name : names) {
        std::vector<std::string> found{name};
        if (fs::is_directory(name, ignored)) {
            found = files_matching(glob_of(name, false) + "/*.json");
            std::ranges::move(files_matching(glob_of(name, false) + "/*.journal"),
                              std::back_inserter(found));
        } else if (!fs::exists(name, ignored)) {
            found = files_of_ranks(name);
        }
        // Loading it says what is wrong.
        if (found.empty()) return {.paths{name}, .is_one = true, .name = name};
        for (const std::string& path : found)
            files.paths.push_back(fs::path{path}.lexically_normal());
    }
    std::ranges::sort(files.paths);
    files.paths.erase(std::unique(files.paths.begin(), files.paths.end()), files.paths.end());
    return files;
}

}  // namespace tallis::report
