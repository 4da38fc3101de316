// tallis ctl: program, start, stop and read the counters of a named job.
#include <fmt/core.h>
#include <pwd.h>

#include <algorithm>
#include <array>

#include "cli/output.hpp"
#include "cli/subcommands.hpp"
#include "control/client.hpp"
#include "report/aligned.hpp"
#include "report/json_string.hpp"

namespace tallis::cli {
namespace {

using control::Action;

constexpr const char* ctl_usage =
    "write `tallis ctl JOB set -e EVENTS`, `tallis ctl JOB start`, stop, read, reset or destroy, "
    "or `tallis ctl list`";

void require(bool condition, std::string cause, const char* fix = ctl_usage) {
    if (!condition) core::Refusal{Status::invalid, std::move(cause), fix}.raise();
}

constexpr std::array<std::pair<std::string_view, Action>, 6> actions{{
    {"set", Action::set},
    {"start", Action::start},
    {"stop", Action::stop},
    {"read", Action::read},
    {"reset", Action::reset},
    {"destroy", Action::destroy},
}};

Action action_named(const std::string& word) {
    const auto* found = std::ranges::find_if(
        actions, [&](const auto& action) { return core::same_name(action.first, word); });
    require(found != actions.end(),
            word.empty() ? "the action is missing" : core::quote(word) + " is no action");
    return found->second;
}

std::string name_of_user(uid_t user) {
    const passwd* entry = getpwuid(user);
    return entry != nullptr ? entry->pw_name : std::to_string(user);
}

std::string json_lines(std::span<const JobInfo> jobs) {
    using report::json_string;
    std::string text;
    for (const JobInfo& job : jobs) {
        text += fmt::format(R"({{"job": {}, "user": {}, "uid": {}, "pid": {}, "state": "{}", )"
                            R"("method": "{}", "events": {}, "subject": {}}})",
                            json_string(job.name), json_string(name_of_user(job.owner)), job.owner,
                            job.process, name_of(job.state), name_of(job.method),
                            json_string(job.events), json_string(job.subject));
        text += '\n';
    }
    return text;
}

std::string table(std::span<const JobInfo> jobs) {
    if (jobs.empty()) return "";
    std::vector<std::vector<std::string>> rows{
        {"JOB", "USER", "PID", "STATE", "METHOD", "EVENTS", "COUNTS"}};
    for (const JobInfo& job : jobs) {
        rows.push_back({job.name, name_of_user(job.owner), std::to_string(job.process),
                        std::string{name_of(job.state)},
                        std::string{job.method == Method::automatic ? "-" : name_of(job.method)},
                        job.events, job.subject});
    }
    return report::aligned(rows, "llrllll");
}

void print_counts(const std::string& job, const control::Reply& reply, const CtlOptions& options) {
    report::Summary summary{
        .subject = fmt::format("job {}, {}", job, reply.counting ? "counting" : "stopped"),
        .translated = reply.method == Method::exact};
    summary.add_run(reply.results, reply.elapsed);
    write_text(STDOUT_FILENO, render(summary, options.json, options.separator));
    if (!options.separator) return;
    for (const std::string& note : summary.notes())
        write_text(STDERR_FILENO, fmt::format("tallis: {}\n", note));
}

}  // namespace

Choices ctl_actions() {
    Choices names;
    for (const auto& [name, action] : actions) names.push_back(name);
    return names;
}

int run_ctl(const CtlOptions& options) {
    if (options.job == "list") {
        require(options.action.empty() && options.events.empty() && !options.separator,
                "`list` takes only --json");
        const std::vector<JobInfo> jobs = control::list_jobs();
        write_text(STDOUT_FILENO, options.json ? json_lines(jobs) : table(jobs));
        return 0;
    }
    const Action action = action_named(options.action);
    require((action == Action::set) != options.events.empty(), "`set`, and only it, takes -e");
    require(action == Action::read || (!options.json && !options.separator),
            "only `read` prints counts", "drop -j or -x");
    require(options.separator != "", "the separator is empty", "write -x, for commas");

    const control::Client client{options.job, std::chrono::milliseconds{options.wait_ms}};
    const bool model = action == Action::set && (options.model || core::Target{}.models());
    const control::Reply reply = client.ask({action, options.events, model});
    if (action == Action::read) print_counts(client.name(), reply, options);
    return 0;
}

}  // namespace tallis::cli
