// tallis stat: count a command, running processes or whole CPUs.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <array>
#include <ctime>
#include <memory>
#include <set>

#include "cli/command.hpp"
#include "cli/counting.hpp"
#include "cli/named_job.hpp"
#include "cli/output.hpp"
#include "cli/rank.hpp"
#include "cli/saving.hpp"
#include "cli/schedule.hpp"
#include "cli/subcommands.hpp"
#include "report/file/context.hpp"
#include "report/metric_rows.hpp"

namespace tallis::cli {
namespace {

// perf begins a file with this comment, and scripts skip its two lines by number.
std::string file_header() {
    const std::time_t now = std::time(nullptr);
    std::array<char, 32> date{};
    return fmt::format("# started on {}\n", ctime_r(&now, date.data()));
}

// Where stderr carries CSV or JSON lines, a notice is a comment, as perf's own header is.
void notify(const StatOptions& options, std::string_view notice) {
    const bool among_data = (options.separator || options.json) && !options.output;
    write_text(STDERR_FILENO, fmt::format("{}tallis: {}\n", among_data ? "# " : "", notice));
}

class Stat {
public:
    explicit Stat(const StatOptions& options)
        : options_{options},
          metrics_{options.metric_groups.empty() ? std::vector<report::MetricFormula>{}
                                                 : report::metrics_of(options.metric_groups)},
          counting_{options, metrics_},
          command_{options.command},
          job_{options.name ? std::make_unique<NamedJob>(options) : nullptr},
          saved_{rank_.result_file(options)},
          file_{options.output ? open_output(rank_.own_path(*options.output), options.append)
                               : core::Descriptor{}} {}

    // Returns the wait status of the first run that failed, if any did.
    int count() {
        if (file_ && !options_.json) write_text(file_.number(), file_header());
        if (options_.run.stable && rank_.speaks_for_job()) notify(options_, stable_notice);
        report::Recording recording =
            saved_ ? begin_recording(options_, counting_) : report::Recording{};
        if (saved_) saved_->begin(recording);
        report::Summary summary = empty_summary();
        int wait_status = 0;
        while (summary.runs < options_.repeats) {
            const Outcome outcome = run();
            for (const core::ThreadResults& thread : counting_.first().thread_results())
                summary.add_thread(thread, ended_ - mark_);
            if (saved_) {
                add_run(recording, counting_.first().results(),
                        run_of(timed_out_ ? SIGTERM : outcome.wait_status, ended_ - mark_,
                               summary.translated));
            }
            job_ ? job_->finish(summary) : counting_.move_to(summary, ended_ - mark_);
            if (wait_status == 0) wait_status = outcome.wait_status;
            if (outcome.interrupted || WIFSIGNALED(outcome.wait_status)) break;
        }
        if (job_ && !job_->has_first_events()) metrics_.clear();
        if (!saved_ || rank_.prints_counts(options_)) publish(summary);
        if (saved_) saved_->save(recording);
        if (const auto hint = rank_.where_to_look(options_.save); saved_ && hint)
            notify(options_, *hint);
        return wait_status;
    }

private:
    [[nodiscard]] report::Summary empty_summary() const {
        return {.command = fmt::format("{}", fmt::join(options_.command, " ")),
                .subject = counting_.subject(),
                .rank = rank_.place(),
                .per_cgroup = options_.cgroups.has_value(),
                .per_thread = options_.run.per_thread,
                .repeated = options_.repeats > 1,
                .translated = counting_.first().method() == Method::exact};
    }

    Outcome run() {
        counting_.start();
        began_ = mark_ = Clock::now();
        job_ ? job_->launch(command_, counting_) : command_.launch(counting_.first());
        Schedule schedule{options_, began_};
        std::optional<Outcome> outcome;
        while (!(outcome = command_.wait(schedule.next(), job_ ? job_->descriptor() : -1))) {
            if (job_) job_->serve();
            on_alarm(schedule.take(Clock::now()));
            if (!options_.command.empty()) continue;
            if (schedule.has_timed_out() || counting_.has_ended() || (job_ && job_->is_destroyed()))
                break;
        }
        ended_ = Clock::now();
        counting_.stop();
        cut_short_ = cut_short_ || schedule.is_delaying();
        timed_out_ = outcome && schedule.has_timed_out() && !options_.command.empty();
        // The command did as it was told.
        if (timed_out_ && outcome->wait_status == SIGTERM) outcome->wait_status = 0;
        return outcome.value_or(Outcome{});
    }

    void on_alarm(Alarm alarm) {
        if (alarm == Alarm::timeout) command_.terminate();
        if (alarm != Alarm::delay && alarm != Alarm::interval) return;
        report::Summary interval = empty_summary();
        ended_ = Clock::now();
        counting_.move_to(interval, ended_ - mark_);
        mark_ = ended_;
        if (alarm == Alarm::interval) publish(interval);
    }

    void publish(report::Summary& summary) {
        if (cut_short_)
            summary.withhold("the run ended before its delay did. Fix: give a shorter --delay.");
        if (options_.interval_ms != 0) summary.time = ended_ - began_;
        add_metrics(summary, metrics_);
        const std::string text = render(summary, options_.json, options_.separator);
        try {
            write_text(file_ ? file_.number() : STDERR_FILENO, text);
        } catch (const Error&) {
            // The run may have taken hours, so a full disk must not cost its counts.
            if (file_) write_text(STDERR_FILENO, text);
            throw;
        }
        if (!options_.separator && !file_ && !(summary.time && !options_.json)) return;
        for (const std::string& note : summary.notes())
            if (noted_.insert(note).second) notify(options_, note);
    }

    OwnRank rank_;
    const StatOptions& options_;
    std::vector<report::MetricFormula> metrics_;
    Counting counting_;
    Command command_;
    std::unique_ptr<NamedJob> job_;
    std::optional<ResultFile> saved_;
    core::Descriptor file_;
    Clock::time_point began_;
    Clock::time_point mark_;  // when the counts were last zeroed
    Clock::time_point ended_;
    bool timed_out_ = false;
    bool cut_short_ = false;
    std::set<std::string> noted_;
};

}  // namespace

int run_stat(const StatOptions& options) {
    if (options.separator && options.separator->empty())
        core::Refusal{Status::invalid, "the separator is empty", "write -x, for commas"}.raise();
    if (options.repeats > 1 && options.command.empty())
        core::Refusal{Status::invalid, "--repeat has no command to repeat", "add one"}.raise();
    if (options.repeats > 1) require_further_runs("--repeat");
    const int wait_status = Stat{options}.count();
    return end_like(wait_status);
}

}  // namespace tallis::cli
