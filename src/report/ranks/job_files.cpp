#include "report/ranks/job_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "report/file/context.hpp"
#include "report/file/storage.hpp"
#include "report/ranks/file_names.hpp"

namespace tallis::report {
namespace {

namespace fs = std::filesystem;

// A pipe can be read only once, and what is wrong with a file is said when it is loaded in full.
std::optional<Recording> heading_of(const std::string& path) {
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored)) return std::nullopt;
    try {
        return load(path, "events");
    } catch (const Error&) {
        return std::nullopt;
    }
}

// The trace that one run of a single process has left.
struct Attempt {
    std::string path;
    Moment began;
};

// The file of that very name, or what a later run that never wrote it has left beside it.
std::optional<Attempt> last_attempt(const std::string& name) {
    std::error_code ignored;
    const std::optional<Recording> result = heading_of(name);
    std::optional<Attempt> last;
    if (fs::exists(name, ignored))
        last = {name, result ? moment_of(result->started) : Moment::max()};
    std::vector<std::string> traces = journals_of(name);
    traces.push_back(name + begun_extension);
    for (const std::string& path : traces) {
        const std::optional<Recording> trace = heading_of(path);
        if (!trace) continue;
        const Moment began = moment_of(trace->started);
        // A child of the process that wrote the result may leave a journal too.
        if (result && path.ends_with(journal_extension) && began <= end_of(*result)) continue;
        if (!last || began > last->began) last = {path, began};
    }
    return last;
}

bool has_ranks_after(const std::string& name, Moment moment) {
    return std::ranges::any_of(files_of_ranks(name), [&](const std::string& path) {
        const std::optional<Recording> head = heading_of(path);
        return head && head->rank && head->rank->size != 1 && moment_of(head->started) > moment &&
               is_under_name(*head, path, name);
    });
}

ResultFiles find_by_name(const std::string& name) {
    if (name.ends_with(begun_extension) && heading_of(name)) raise_unfinished(name);
    const std::optional<Attempt> own = last_attempt(name);
    if (own && !has_ranks_after(name, own->began)) {
        if (own->path != name) raise_unfinished(own->path);
        return {.paths{name}, .is_one = true, .name = name};
    }
    ResultFiles files{.paths = files_of_ranks(name), .is_by_name = true, .name = name};
    if (files.paths.empty()) return {.paths{name}, .is_one = true, .name = name};
    if (own && own->path == name)
        files.note = core::quote(name) + " itself is older than its ranks' files, and is left out.";
    return files;
}

std::vector<std::string> files_in_list(const std::string& name) {
    std::error_code ignored;
    std::vector<std::string> found;
    if (fs::is_directory(name, ignored)) {
        for (const std::string ending : {".json", journal_extension, begun_extension})
            std::ranges::move(files_beginning(name, "/*" + ending), std::back_inserter(found));
    } else if (fs::exists(name, ignored)) {
        found.push_back(name);
        if (fs::exists(name + begun_extension, ignored)) found.push_back(name + begun_extension);
    } else {
        found = files_of_ranks(name);
        std::erase_if(found, [&](const std::string& path) {
            const std::optional<Recording> head = heading_of(path);
            return head && !is_under_name(*head, path, name);
        });
    }
    return found;
}

}  // namespace

void raise_unfinished(const std::string& trace) {
    core::Refusal{
        Status::invalid,
        fmt::format("the newest run was killed, or is still going: it began at {}, and left {} "
                    "in place of a result",
                    to_the_second(load(trace, "events").started), core::quote(trace)),
        fmt::format("wait for it, or run it again. For an earlier result, remove its {} files",
                    fs::path{trace}.extension().string())}
        .raise();
}

ResultFiles find_results(std::span<const std::string> names) {
    std::error_code ignored;
    if (names.size() == 1 && !fs::is_directory(names[0], ignored)) return find_by_name(names[0]);
    ResultFiles files{.name = names[0]};
    for (const std::string& name : names) {
        const std::vector<std::string> found = files_in_list(name);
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
