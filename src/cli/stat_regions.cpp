// tallis stat --regions: count only within the regions that the command marks.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/profile_options.hpp"
#include "cli/rank.hpp"
#include "cli/region_journals.hpp"
#include "cli/saving.hpp"
#include "report/file/journal.hpp"

namespace tallis::cli {

int run_regions(const StatOptions& options) {
    const char* variable = std::getenv(report::events_variable);
    std::string events = fmt::format("{}", fmt::join(options.event_lists, ","));
    if (events.empty()) events = core::trimmed(variable != nullptr ? variable : "");
    if (events.empty()) events = "instructions";

    int wait_status = 0;
    {
        const StatOptions bare{.command = options.command, .event_lists{"duration_time"}};
        Counting counting{bare, {}};
        Command command{options.command};
        const OwnRank rank;
        const std::optional<ResultFile> saved = rank.result_file(options);
        const core::Descriptor file =
            options.output ? open_output(rank.own_path(*options.output), options.append)
                           : core::Descriptor{};
        const RegionJournals journals{events, options};
        report::Recording recording = begin_recording(bare, counting);
        if (saved) saved->begin(recording);

        counting.start();
        const Clock::time_point began = Clock::now();
        command.launch(counting.first());
        wait_status = command.wait().value().wait_status;
        const Clock::duration elapsed = Clock::now() - began;

        journals.add_to(recording);
        if (recording.regions) recording.method = recording.regions->method;
        recording.runs = {run_of(wait_status, elapsed, recording.method == Method::exact)};
        if (saved) saved->save(recording);
        if (rank.prints_counts(options))
            write_text(
                file ? file.number() : STDERR_FILENO,
                '\n' + report::table_view(recording, {.per_thread = options.run.per_thread}));
        if (const auto hint = rank.where_to_look(options.save); saved && hint)
            write_text(STDERR_FILENO, "tallis: " + *hint + '\n');
    }
    return end_like(wait_status);
}

}  // namespace tallis::cli
