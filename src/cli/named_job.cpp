#include "cli/named_job.hpp"

#include "cli/rank.hpp"
#include "sources/registry.hpp"

namespace tallis::cli {

NamedJob::NamedJob(const StatOptions& options)
    : options_{options}, server_{OwnRank{}.own_name(options.name.value_or(""))} {
    if (options.cgroups.value_or("").find(',') == std::string::npos) return;
    core::Refusal{Status::invalid, "a named job counts one cgroup", "name a job for each"}.raise();
}

void NamedJob::launch(Command& command, Counting& counting) {
    std::string subject = counting.subject();
    if (subject.empty()) {
        for (const std::string& word : options_.command)
            subject.append(subject.empty() ? "" : " ").append(word);
        command.adopt_orphans();
    }
    counters_.emplace(sources::catalogue(), counting.first(), subject, options_.paused);
    command.launch(counting.first());
    // Until then its process runs Tallis's code, which a new set would count.
    command.wait_until_executed();
}

void NamedJob::serve() {
    server_->serve([this](const control::Request& request) { return counters_->answer(request); });
}

void NamedJob::finish(report::Summary& summary) {
    server_.reset();
    const control::Reply last = counters_->finish();
    summary.add_run(last.results, last.elapsed);
}

}  // namespace tallis::cli
