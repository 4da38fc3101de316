#include "report/ranks/file_names.hpp"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "report/file/storage.hpp"

namespace tallis::report {
namespace {

constexpr const char* any_number = "+([0-9])";
constexpr const char* journal_ending = ".[0-9]*.journal";

std::vector<std::string> files_matching(const std::string& pattern) {
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner{&found, globfree};
    glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
    return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

std::string literal_glob(std::string_view text) {
    std::string pattern;
    for (const char letter : text) {
        if (std::string_view{"*?[\\("}.find(letter) != std::string_view::npos) pattern += '\\';
        pattern += letter;
    }
    return pattern;
}

std::string glob_of(const std::string& name, const NameFields& fields, bool among_others = true) {
    return fill_name(literal_glob(name), fields, among_others);
}

// The result that a journal, or the mark of a begun run, stands in for.
std::string result_path_of(const std::string& path) {
    std::filesystem::path result = path;
    if (path.ends_with(journal_extension)) return result.replace_extension().replace_extension();
    return path.ends_with(begun_extension) ? result.replace_extension() : result;
}

bool path_fits(const std::string& path, const std::string& pattern) {
    const auto normal = [](const std::filesystem::path& text) { return text.lexically_normal(); };
    return fnmatch(normal(pattern).c_str(), normal(result_path_of(path)).c_str(),
                   FNM_PATHNAME | FNM_EXTMATCH) == 0;
}

// A program that counts its own regions may add its id: before its rank in the default name, and
// after it if the name was taken.
bool fits_with_process(const std::string& path, const std::string& name, const NameFields& fields,
                       bool among_others = true) {
    return path_fits(path, with_tag(glob_of(name, fields, among_others), fields.process)) ||
           path_fits(path, glob_of(with_tag(name, "%p"), fields, among_others));
}

}  // namespace

std::vector<std::string> files_beginning(std::string_view start, const std::string& rest) {
    return files_matching(literal_glob(start) + rest);
}

std::vector<std::string> journals_of(const std::string& path) {
    std::vector<std::string> journals = files_beginning(path, journal_ending);
    std::erase_if(journals, [&](const std::string& journal) {
        return !path_fits(journal, literal_glob(path));
    });
    return journals;
}

std::vector<std::string> files_of_ranks(const std::string& name) {
    const std::string wide = glob_of(name, {"[0-9]*", "[0-9]*", "*"});
    const NameFields any{any_number, any_number, "*"};
    const std::string narrow = glob_of(name, any);
    std::vector<std::string> paths;
    for (const char* ending : {"", journal_ending, begun_extension}) {
        for (std::string& path : files_matching(wide + ending))
            if (path_fits(path, narrow) || fits_with_process(path, name, any))
                paths.push_back(std::move(path));
    }
    std::ranges::sort(paths);
    paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
    return paths;
}

bool is_under_name(const Recording& heading, const std::string& path, const std::string& name) {
    if (!heading.rank) return false;
    const bool among_others = heading.rank->size != 1;
    NameFields fields{any_number, std::to_string(heading.rank->number),
                      literal_glob(heading.machine.host)};
    if (path_fits(path, glob_of(name, fields, among_others))) return true;
    if (!heading.runs.empty()) return false;
    const std::optional<Regions> regions = load(path).regions;
    if (!regions || regions->rows.empty()) return false;
    fields.process = std::to_string(regions->rows[0].process);
    return fits_with_process(path, name, fields, among_others);
}

}  // namespace tallis::report
