#include "sources/exact/command_session.hpp"

namespace tallis::sources::exact {

using translator::Problem;

CommandSession::CommandSession(std::span<const core::NativeEvent> events,
                               const core::CommandOptions& options)
    : selection_{events},
      options_{.events = selection_.mask(),
               .per_thread = options.per_thread,
               .stable = options.stable,
               .cpu_level = options.cpu_level,
               .seed = options.seed} {}

void CommandSession::start() {
    if (job_) throw Error{Status::invalid, "a set counts one run of a command"};
    require(job_.emplace(options_).problem());
    running_ = true;
}

void CommandSession::stop() noexcept {
    refresh();
    running_ = false;
}

void CommandSession::refresh() {
    if (!running_) return;
    counts_ = job_->read();
    if (counts_.problem == Problem::none) return;
    missed_ = reason_for(counts_.problem);
    if (counts_.subject.empty()) return;
    cause_ = core::quote(counts_.subject) + ": " + std::string{missed_.cause};
    missed_.cause = cause_;
}

void CommandSession::read(std::span<core::Sample> totals) noexcept {
    refresh();
    selection_.pick(counts_.totals, counts_.problem == Problem::none ? nullptr : &missed_, totals);
}

int CommandSession::execute(const char* path, char* const* arguments, char* const* environment) {
    return job_->execute(path, arguments, environment);
}

std::vector<core::ThreadSamples> CommandSession::threads() {
    refresh();
    std::vector<core::ThreadSamples> threads;
    for (const translator::ThreadCounts& thread : counts_.threads) {
        const core::Reason* missed = nullptr;
        if (thread.problem != Problem::none)
            missed = &(missed_by_threads_[thread.problem] = reason_for(thread.problem));
        threads.push_back(
            {thread.thread, thread.name, std::vector<core::Sample>(selection_.size())});
        selection_.pick(thread.counts, missed, threads.back().samples);
    }
    return threads;
}

}  // namespace tallis::sources::exact
