// tallis record: count a command by function, line and call, and save the result.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/peaks.hpp"
#include "cli/profile_options.hpp"
#include "cli/rank.hpp"
#include "cli/region_journals.hpp"
#include "cli/roofline.hpp"
#include "cli/saving.hpp"
#include "cli/schedule.hpp"
#include "cli/standard_streams.hpp"
#include "cli/timeline.hpp"
#include "core/description.hpp"
#include "report/file/context.hpp"
#include "report/text.hpp"
#include "report/views/labels.hpp"
#include "sources/registry.hpp"
#include "symbols/reduce.hpp"

namespace tallis::cli {
namespace {

using report::Recording;

void notify(std::string_view notice) {
    write_text(STDERR_FILENO, fmt::format("tallis: {}\n", notice));
}

std::string default_events(const StatOptions& options) {
    const core::SetOptions set{.target{.command = options.run}, .method = options.method};
    const auto counts = [&](const char* event) {
        return !describe(sources::catalogue(), event, set).refusal;
    };
    if (options.model)
        return "instructions,cycles,L1-dcache-load-misses,cache-misses,branch-misses";
    if (options.run.stable) return "instructions";
    if (counts("perf:::cycles") && counts("perf:::instructions")) return "cycles,instructions";
    return counts("instructions") ? "instructions" : "cpu-clock";
}

StatOptions settled(RecordOptions& record) {
    StatOptions& options = record.counting;
    if (options.command.empty())
        core::Refusal{Status::invalid, "no command to record", "tallis record -- COMMAND"}.raise();
    if (options.repeats > 1) require_further_runs("--repeat");
    if (record.roofline) require_further_runs("--roofline");
    options.run.profile = record.flat ? core::ProfileKind::flat : core::ProfileKind::calls;
    if (record.roofline) {
        if (options.method == Method::hardware)
            core::Refusal{Status::invalid, "--roofline needs exact counting",
                          "drop --method hardware"}
                .raise();
        options.method = Method::exact;
    }
    if (options.event_lists.empty()) options.event_lists = {default_events(options)};
    if (!record.roofline) return options;
    const Counting asked{options, {}};
    for (const char* event : roofline_events)
        if (!asked.first().contains(event)) options.event_lists.emplace_back(event);
    return options;
}

void add_profile(Recording& recording, core::SetProfile raw) {
    for (const std::string& note : raw.profile.notes) add_note(recording, note);
    std::vector<std::string> others;
    for (std::size_t index = 0; index < recording.events.size(); ++index) {
        const report::Event& event = recording.events[index];
        if (event.state != report::State::unsupported && std::ranges::count(raw.events, index) == 0)
            others.push_back(event.name);
    }
    if (!raw.events.empty()) recording.profile = symbols::reduce(std::move(raw), recording.notes);
    if (others.empty()) return;
    add_note(
        recording,
        fmt::format("{}: only a total, and no profile. Fix: {}.", fmt::join(others, ", "),
                    recording.method == Method::exact
                        ? "to sample one of perf's events, record it without exact ones"
                        : "choose one of perf's events that can be sampled, or run for longer"));
}

bool marks_regions(const Recording& recording) {
    return recording.profile &&
           std::ranges::count(recording.profile->functions, "tallis_region_begin",
                              &report::Function::name) != 0;
}

class Record {
public:
    explicit Record(RecordOptions options)
        : options_{settled(options)},
          roofline_{options.roofline},
          counting_{options_, {}},
          command_{options_.command},
          file_{options_.output},
          recording_{begin_recording(options_, counting_)} {
        // Nothing could come of the run.
        const std::vector<core::Result> results = counting_.first().results();
        if (!std::ranges::all_of(results,
                                 [](const core::Result& one) { return one.refusal.has_value(); }))
            return;
        throw Error{Status::unavailable, "cannot count " + core::quote(results[0].reading.name) +
                                             ": " + results[0].refusal->text()};
    }

    // Returns the wait status of the first run that failed, if any did.
    int record() {
        if (options_.run.stable && rank_.speaks_for_job()) notify(stable_notice);
        file_.begin(recording_);
        options_.regions && !report::may_run_again() ? run_with_regions() : run_for_profile();
        try {
            run_again();
        } catch (const std::exception& error) {
            add_note(recording_, std::string{"a further run failed: "} + error.what());
        }
        streams_.restore_output();
        file_.save(recording_);
        summarise();
        return wait_status_;
    }

private:
    void run(Counting& counting, Recording& recording, const StatOptions& options) {
        counting.start();
        const Clock::time_point began = Clock::now();
        command_.launch(counting.first());
        Schedule schedule{options, began};
        const bool keeps_timeline = options.interval_ms != 0 && recording.runs.empty();
        std::vector<core::Result> results;
        const auto read = [&](Clock::time_point now) {
            const std::vector<core::Result> before =
                std::exchange(results, counting.first().results());
            if (keeps_timeline)
                recording.timeline.push_back(interval_between(before, results, now - began));
        };
        std::optional<Outcome> outcome;
        while (!(outcome = command_.wait(schedule.next()))) {
            const Clock::time_point now = Clock::now();
            const Alarm alarm = schedule.take(now);
            if (alarm == Alarm::timeout) command_.terminate();
            if (alarm == Alarm::interval) read(now);
        }
        const Clock::time_point ended = Clock::now();
        counting.stop();
        read(ended);
        // The command did as it was told.
        const int status =
            schedule.has_timed_out() && outcome->wait_status == SIGTERM ? 0 : outcome->wait_status;
        add_run(recording, results,
                run_of(schedule.has_timed_out() ? SIGTERM : status, ended - began,
                       counting.first().method() == Method::exact));
        if (wait_status_ == 0) wait_status_ = status;
        is_interrupted_ = outcome->interrupted;
    }

    void run_for_profile() {
        run(counting_, recording_, options_);
        add_profile(recording_, counting_.first().take_profile());
    }

    // A rank has a single run. An exact profile of exact regions would be one of the translator.
    void run_with_regions() {
        std::optional<RegionJournals> journals;
        start_regions(journals);
        if (recording_.method == Method::exact) {
            recording_.runs = run_natively("duration_time", core::ProfileKind::none).runs;
            recording_.runs[0].perturbed = true;
            recording_.stable.reset();
            add_note(recording_,
                     "there is no profile, as a rank runs only once, and that run counted its "
                     "regions. Fix: launch the job again without --regions.");
        } else {
            run_for_profile();
            add_note(recording_, "the totals and the profile take in the markers' work.");
        }
        journals->add_to(recording_);
    }

    bool may_repeat() {
        if (is_interrupted_) return false;
        if (streams_.prepare_repeat()) return true;
        add_note(
            recording_,
            "the command ran only once, as it used up its input. Fix: give it a file, not a pipe.");
        return false;
    }

    void run_again() {
        while (recording_.runs.size() < options_.repeats && !WIFSIGNALED(wait_status_) &&
               may_repeat())
            run(counting_, recording_, options_);
        if (options_.regions && report::may_run_again() && may_repeat()) {
            std::optional<RegionJournals> journals;
            start_regions(journals);
            run_natively("duration_time", core::ProfileKind::none);
            journals->add_to(recording_);
        }
        if (roofline_ && may_repeat()) add_roofline();
    }

    void start_regions(std::optional<RegionJournals>& journals) const {
        StatOptions options = options_;
        if (recording_.method != Method::automatic) options.method = recording_.method;
        if (!recording_.model.empty()) options.run.caches = recording_.model;
        journals.emplace(fmt::format("{}", fmt::join(options.event_lists, ",")), options);
    }

    Recording run_natively(const char* events, core::ProfileKind profile) {
        const StatOptions options{
            .command = options_.command,
            .event_lists{events},
            .timeout_ms = options_.timeout_ms,
            .run{.profile = profile, .samples_a_second = options_.run.samples_a_second}};
        Counting counting{options, {}};
        Recording native;
        run(counting, native, options);
        add_profile(native, counting.first().take_profile());
        return native;
    }

    void add_roofline() {
        std::optional<RegionJournals> journals;
        if (recording_.regions) journals.emplace(native_events, StatOptions{});
        Recording native = run_natively(native_events, core::ProfileKind::flat);
        if (journals) journals->add_to(native);
        const report::Run& first = recording_.runs[0];
        if (is_interrupted_ || options_.timeout_ms != 0 || native.runs[0].signal != first.signal ||
            native.runs[0].exit_status != first.exit_status) {
            return add_note(recording_,
                            "there is no roofline, as the native run did other work. Fix: "
                            "record a command that runs to the same end each time.");
        }
        recording_.roofline = measure_peaks();
        recording_.roofline->kernels = kernels_of(recording_, native);
    }

    void summarise() const {
        if (!rank_.speaks_for_job()) return;
        for (const std::string& note : notes_on(recording_)) notify(note);
        if (!options_.regions && marks_regions(recording_))
            notify("the command marks regions; --regions counts them too");
        if (const auto hint = rank_.where_to_look(options_.output)) return notify(*hint);
        if (recording_.events.empty()) return notify("see `" + report_command(file_.path()) + '`');
        const report::Event& event = recording_.events[column_of(recording_.events, std::nullopt)];
        notify(fmt::format(
            "{} {}{} ({}); see `{}`", report::with_thousands(event.totals[0]),
            event.unit.empty() ? "" : event.unit + " of ", event.name, label_of(event),
            report_command(file_.path() == default_result ? std::nullopt
                                                          : std::optional{file_.path()})));
    }

    OwnRank rank_;
    const StatOptions options_;
    bool roofline_;
    Counting counting_;
    Command command_;
    ResultFile file_;
    StandardStreams streams_;
    Recording recording_;
    int wait_status_ = 0;
    bool is_interrupted_ = false;
};

}  // namespace

int run_record(RecordOptions options) {
    const int wait_status = Record{std::move(options)}.record();
    return end_like(wait_status);
}

}  // namespace tallis::cli
