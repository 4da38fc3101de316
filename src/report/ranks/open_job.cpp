#include "report/ranks/open_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <filesystem>
#include <functional>
#include <future>
#include <map>
#include <set>
#include <tuple>
#include <variant>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "report/file/context.hpp"
#include "report/file/storage.hpp"
#include "report/ranks/file_names.hpp"
#include "report/ranks/merger.hpp"
#include "report/ranks/spread.hpp"
#include "report/views/labels.hpp"

namespace tallis::report {
namespace {

// Ranks of one job run at the same time, by clocks that may differ a little.
constexpr std::chrono::seconds clock_margin{60};
constexpr std::size_t most_named = 3;
constexpr unsigned most_readers = 8;
constexpr std::uintmax_t batch_bytes = 2 << 20;

// What tells which job a file is of.
struct RankFile {
    const std::string* path;
    Rank rank;
    std::string started;
    std::uintmax_t bytes = 0;
    Moment began;
    Moment ended;
    bool is_of_command = false;  // and not of a program that counts its own regions

    [[nodiscard]] bool has_only_begun() const { return path->ends_with(begun_extension); }
};

struct Launch {
    std::string label;
    std::vector<RankFile> files;  // the one that began last is first
};

// Files that cannot be used, with the cause for the first few.
struct Rejects {
    std::vector<std::string> causes;
    std::size_t count = 0;

    void add(std::string cause) {
        if (count++ < most_named) causes.push_back(std::move(cause));
    }
};

std::vector<RankFile> read_headings(const ResultFiles& files, Rejects& rejects) {
    std::vector<RankFile> found;
    for (const std::string& path : files.paths) {
        try {
            const Recording head = load(path, "events");
            if (!head.rank && !files.is_by_name)
                rejects.add(core::quote(path) +
                            " is of no rank. Fix: report on it alone, or use `tallis compare`.");
            if (!head.rank || (files.is_by_name && !is_under_name(head, path, files.name)))
                continue;
            std::error_code ignored;
            found.push_back({&path, *head.rank, head.started,
                             std::filesystem::file_size(path, ignored), moment_of(head.started),
                             end_of(head), !head.runs.empty() || path.ends_with(begun_extension)});
        } catch (const Error& error) {
            rejects.add(error.what());
        }
    }
    return found;
}

// Of a result and the mark of a begun run beside it, only the later one counts.
std::vector<RankFile> without_superseded(std::vector<RankFile> files) {
    std::map<std::string_view, Moment> began;
    for (const RankFile& file : files) began.emplace(*file.path, file.began);
    std::erase_if(files, [&](const RankFile& file) {
        const std::string& path = *file.path;
        const bool is_mark = file.has_only_begun();
        const auto other =
            began.find(is_mark ? path.substr(0, path.rfind('.')) : path + begun_extension);
        return other != began.end() &&
               (is_mark ? other->second >= file.began : other->second > file.began);
    });
    return files;
}

// The newest first. Launchers use a job's name again, so the clock has a say even where there is
// one.
std::vector<Launch> launches_of(std::vector<RankFile> files) {
    std::ranges::stable_sort(files, std::greater{}, &RankFile::began);
    std::vector<Launch> launches;
    std::map<std::tuple<std::string, int, bool>, std::size_t> known;
    for (RankFile& file : files) {
        const auto [found, is_new] =
            known.try_emplace({file.rank.job, file.rank.size, file.is_of_command}, 0);
        if (is_new || file.ended + clock_margin < launches[found->second].files[0].began) {
            found->second = launches.size();
            launches.push_back({file.rank.job.empty() || !is_new ? file.started : file.rank.job});
        }
        launches[found->second].files.push_back(std::move(file));
    }
    return launches;
}

std::string list_of(std::span<const Launch> launches) {
    std::vector<std::string> entries;
    for (const Launch& launch : launches.first(std::min(launches.size(), most_named))) {
        const std::size_t others = launch.files.size() - 1;
        entries.push_back(fmt::format("{} ({}{})", core::quote(launch.label),
                                      core::quote(*launch.files[0].path),
                                      others != 0 ? fmt::format(" and {} more", others) : ""));
    }
    return fmt::format("{}{}", fmt::join(entries, ", "),
                       launches.size() > most_named
                           ? fmt::format(" and {} others", launches.size() - most_named)
                           : "");
}

// Puts the chosen one first.
void choose_launch(std::vector<Launch>& launches, const ResultFiles& files,
                   const JobChoice& choice) {
    if (choice.job) {
        const auto found = std::ranges::find(launches, core::trimmed(*choice.job), &Launch::label);
        if (found == launches.end())
            core::Refusal{Status::invalid, "no file is of the job " + core::quote(*choice.job),
                          "choose from " + list_of(launches)}
                .raise();
        std::rotate(launches.begin(), found, found + 1);
        return;
    }
    if (files.is_by_name) return;
    // What a run leaves of an earlier one is only the ranks that it did not write itself.
    std::set<int> written;
    for (const RankFile& file : launches[0].files) written.insert(file.rank.number);
    for (const Launch& other : std::span{launches}.subspan(1)) {
        if (std::ranges::none_of(other.files, [&](const RankFile& file) {
                return written.contains(file.rank.number);
            }))
            continue;
        core::Refusal{Status::conflict, "the files are of several jobs: " + list_of(launches),
                      "name the files of one, or choose it with `tallis report --job`"}
            .raise();
    }
}

void sort_by_rank(std::vector<RankFile>& files) {
    const auto number = [](const RankFile& file) { return file.rank.number; };
    std::ranges::sort(files, {}, number);
    const auto twin = std::ranges::adjacent_find(files, {}, number);
    if (twin == files.end()) return;
    core::Refusal{
        Status::conflict,
        fmt::format("{} and {} are both of rank {}", core::quote(*twin->path),
                    core::quote(*twin[1].path), number(*twin)),
        "leave one out. `tallis stat --regions` gathers all the processes of a rank in one file"}
        .raise();
}

// A journal that is still there is of a process that was cut short, if only between two regions.
Recording load_result(const std::string& path, std::string_view first_unwanted = {}) {
    Recording recording = load(path, first_unwanted);
    if (path.ends_with(journal_extension))
        spoil_regions(recording,
                      "the process did not end normally, and left only a journal. Fix: see in its "
                      "output why. If it ends by _exit or an exec, use `tallis stat --regions`.");
    return recording;
}

// Each file's recording, or why it has none.
using Batch = std::vector<std::variant<Recording, std::string>>;

Batch load_batch(std::span<const RankFile> files, bool needs_profile) {
    Batch batch;
    for (const RankFile& file : files) {
        try {
            Recording rank = load_result(*file.path, needs_profile ? "" : "profile");
            if (rank.rank == file.rank)
                batch.emplace_back(std::move(rank));
            else
                batch.emplace_back(
                    core::quote(*file.path) +
                    " was replaced as it was read. Fix: wait until the job has ended.");
        } catch (const Error& error) {
            batch.emplace_back(std::string{error.what()});
        }
    }
    return batch;
}

// Parsing is most of the work, so a few batches are read ahead, each in a thread.
std::optional<Recording> merge_files(std::span<const RankFile> files, bool needs_profile,
                                     Rejects& rejects) {
    const std::size_t window = std::clamp(std::thread::hardware_concurrency(), 1U, most_readers);
    std::deque<std::future<Batch>> ahead;
    std::optional<Merger> merger;
    while (!files.empty() || !ahead.empty()) {
        while (!files.empty() && ahead.size() <= window) {
            std::size_t count = 0;
            for (std::uintmax_t bytes = 0; count < files.size() && bytes < batch_bytes; ++count)
                bytes += files[count].bytes;
            ahead.push_back(std::async(load_batch, files.first(count), needs_profile));
            files = files.subspan(count);
        }
        for (auto& loaded : ahead.front().get()) {
            if (const auto* rank = std::get_if<Recording>(&loaded))
                (merger ? *merger : merger.emplace()).add(*rank);
            else
                rejects.add(std::get<std::string>(loaded));
        }
        ahead.pop_front();
    }
    return merger ? std::optional{merger->finish()} : std::nullopt;
}

// Takes them out of `files`, unless that would leave nothing to show.
std::vector<int> take_unfinished(std::vector<RankFile>& files) {
    std::vector<int> ranks;
    for (const RankFile& file : files)
        if (file.has_only_begun()) ranks.push_back(file.rank.number);
    if (ranks.size() == files.size()) raise_unfinished(*files[0].path);
    std::erase_if(files, std::mem_fn(&RankFile::has_only_begun));
    return ranks;
}

void mark_as_lacking_ranks(Recording& job) {
    for (Event& event : job.events)
        widen_label(event, {.state = State::incomplete, .note = lacks_ranks_note});
    if (job.regions) spoil_regions(job, lacks_ranks_note);
}

}  // namespace

OpenedResults open_results(const ResultFiles& files, const JobChoice& choice) {
    if (files.is_one) {
        Recording recording = load_result(files.paths[0]);
        if (choice.job)
            core::Refusal{Status::invalid,
                          "--job chooses among the files of ranks, and " + core::quote(files.name) +
                              " is one file",
                          "drop it"}
                .raise();
        return {std::move(recording), files.paths};
    }
    Rejects rejects;
    std::vector<Launch> launches = launches_of(without_superseded(read_headings(files, rejects)));
    std::vector<int> unfinished;
    std::optional<Recording> job;
    if (!launches.empty()) {
        choose_launch(launches, files, choice);
        sort_by_rank(launches[0].files);
        unfinished = take_unfinished(launches[0].files);
        job = merge_files(launches[0].files, choice.needs_profile, rejects);
    }
    if (!job && rejects.count != 0) throw Error{Status::invalid, rejects.causes[0]};
    if (!job) return {load(files.name), {files.name}};

    // Without a size, the merger cannot miss the last ranks.
    if (launches[0].files[0].rank.size == 0 && (!unfinished.empty() || rejects.count != 0))
        mark_as_lacking_ranks(*job);
    if (!unfinished.empty())
        job->notes.push_back(fmt::format("on rank{} {}: Tallis was killed, or is still running.",
                                         unfinished.size() == 1 ? "" : "s", rank_list(unfinished)));
    if (!files.note.empty()) job->notes.push_back(files.note);
    for (const std::string& cause : rejects.causes)
        job->notes.push_back("a file is left out: " + cause);
    if (rejects.count > most_named)
        job->notes.push_back(
            fmt::format("{} more files are left out.", rejects.count - most_named));
    if (launches.size() > 1)
        job->notes.push_back("the files of other jobs are left out: " +
                             list_of(std::span{launches}.subspan(1)) + '.');
    OpenedResults opened{std::move(*job)};
    for (const RankFile& file : launches[0].files) opened.paths.push_back(*file.path);
    return opened;
}

}  // namespace tallis::report
