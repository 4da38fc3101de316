// tallis stat --regions: count only within the regions that the command marks.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/profile_options.hpp"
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
        const std::optional<ResultFile> saved{options.save};
        const core::Descriptor file =
            options.output ? open_output(*options.output, options.append) : core::Descriptor{};
        const RegionJournals journals{events, options};
        report::Recording recording = begin_recording(bare, counting);

        counting.start();
        const Clock::time_point began = Clock::now();
        command.launch(counting.first());
        wait_status = command.wait().value().wait_status;
        const Clock::duration elapsed = Clock::now() - began;

        journals.add_to(recording);
        if (recording.regions) recording.method = recording.regions->method;
        recording.runs = {run_of(wait_status, elapsed, recording.method == Method::exact)};
        if (saved) saved->save(recording);
        write_text(file ? file.number() : STDERR_FILENO,
                   '\n' + report::table_view(recording, {.per_thread = options.run.per_thread}));
    }
    return end_like(wait_status);
}

}  // namespace tallis::cli
