// tallis stat: count a command.
#include <fmt/core.h>
#include <sys/wait.h>

#include <array>
#include <ctime>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/subcommands.hpp"
#include "core/description.hpp"
#include "report/formats.hpp"
#include "sources/registry.hpp"

namespace tallis::cli {
namespace {

core::SetOptions set_options(const StatOptions& options) {
    core::SetOptions set{.target{.command = options.run, .multiplex = true},
                         .method = options.method,
                         .keep_refused = true};
    if (!options.run.stable && !options.run.per_thread) return set;
    if (options.method == Method::hardware) {
        core::Refusal{Status::invalid, "--stable and --per-thread need exact counting",
                      "drop --method hardware"}
            .raise();
    }
    set.method = Method::exact;
    return set;
}

void add_default_events(core::EventSet& events) {
    const auto counts = [&](const char* event) {
        return !describe(sources::catalogue(), event, events.options()).refusal;
    };
    // The first perf event on an idle system stalls for an RCU grace period, many times as long as
    // the rest of start-up. So perf serves these three only where the PMU is opened anyway.
    const bool uses_pmu = counts("perf:::instructions");
    for (const std::string event : {"task-clock", "context-switches", "page-faults"})
        uses_pmu ? events.add(event) : events.add_formula(event, "usage:::" + event);
    if (uses_pmu && counts("cycles")) events.add("cycles");
    events.add("instructions,branches");
    if (uses_pmu && counts("branch-misses")) events.add("branch-misses");
}

void check_usable(const StatOptions& options, const core::EventSet& events) {
    if ((options.run.stable || options.run.per_thread) && events.method() != Method::exact) {
        core::Refusal{Status::invalid,
                      "--stable and --per-thread act on exact events, and none is being counted",
                      "add one, such as -e instructions; `tallis doctor` says if that works here"}
            .raise();
    }
}

// perf begins a file with this comment, and scripts skip its two lines by number.
std::string file_header() {
    const std::time_t now = std::time(nullptr);
    std::array<char, 32> date{};
    return fmt::format("# started on {}\n", ctime_r(&now, date.data()));
}

std::string render(const report::Summary& summary, const StatOptions& options) {
    if (options.json) return report::json_lines(summary);
    if (!options.separator) return report::table(summary);
    return report::separated_values(summary,
                                    *options.separator == "\\t" ? "\t" : *options.separator);
}

// Where stderr carries CSV or JSON lines, a notice is a comment, as perf's own header is.
void notify(const StatOptions& options, std::string_view notice) {
    const bool among_data = (options.separator || options.json) && !options.output;
    write_text(STDERR_FILENO, fmt::format("{}tallis: {}\n", among_data ? "# " : "", notice));
}

void publish(const report::Summary& summary, const StatOptions& options,
             const core::Descriptor& file) {
    const std::string text = render(summary, options);
    try {
        write_text(file ? file.number() : STDERR_FILENO, text);
    } catch (const Error&) {
        // The run may have taken hours, so a full disk must not cost its counts.
        if (file) write_text(STDERR_FILENO, text);
        throw;
    }
    if (options.separator || file)
        for (const std::string& note : summary.notes()) notify(options, note);
}

// Returns the wait status of the first run that failed, if any did.
int count(const StatOptions& options) {
    const core::SetOptions set = set_options(options);
    core::EventSet events{sources::catalogue(), set};
    if (options.event_lists.empty()) add_default_events(events);
    for (const std::string& list : options.event_lists) events.add(list);
    check_usable(options, events);

    Command command{options.command};
    const core::Descriptor file =
        options.output ? open_output(*options.output, options.append) : core::Descriptor{};
    if (file && !options.json) write_text(file.number(), file_header());
    if (options.run.stable)
        notify(options,
               "under --stable, random bytes repeat: any key made in this run is predictable");

    report::Summary summary{.per_thread = options.run.per_thread,
                            .repeated = options.repeats > 1,
                            .translated = events.method() == Method::exact};
    for (const std::string& word : options.command)
        summary.command.append(summary.command.empty() ? "" : " ").append(word);
    int wait_status = 0;
    while (summary.runs < options.repeats) {
        if (summary.runs > 0) events.configure(set);
        const Outcome outcome = command.run(events);
        summary.add_run(events.results(), outcome.elapsed);
        for (const core::ThreadResults& thread : events.thread_results())
            summary.add_thread(thread, outcome.elapsed);
        if (wait_status == 0) wait_status = outcome.wait_status;
        if (outcome.interrupted || WIFSIGNALED(outcome.wait_status)) break;
    }
    publish(summary, options, file);
    return wait_status;
}

}  // namespace

int run_stat(const StatOptions& options) {
    if (options.command.empty())
        core::Refusal{Status::invalid, "no command to count", "tallis stat -- COMMAND"}.raise();
    if (options.separator && options.separator->empty())
        core::Refusal{Status::invalid, "the separator is empty", "write -x, for commas"}.raise();
    return end_like(count(options));
}

}  // namespace tallis::cli
