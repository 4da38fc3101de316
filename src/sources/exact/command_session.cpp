#include "sources/exact/command_session.hpp"

#include "core/free_running_session.hpp"

namespace tallis::sources::exact {
namespace {

using translator::Problem;

class JoinedSession final : public core::FreeRunningSession {
public:
    JoinedSession(std::span<const core::NativeEvent> events, translator::Job& job)
        : FreeRunningSession{events.size()}, selection_{events}, job_{job} {}

private:
    void begin_period() override { job_.count_also(selection_.mask()); }
    void sample(std::span<core::Sample> now) noexcept override {
        const translator::JobCounts counts = job_.read();
        selection_.pick(counts.totals, miss_.of(counts), now);
    }

    Selection selection_;
    translator::Job& job_;
    JobMiss miss_;
};

}  // namespace

const core::Reason* JobMiss::of(const translator::JobCounts& counts) {
    if (counts.problem == Problem::none) return nullptr;
    reason_ = reason_for(counts.problem);
    if (!counts.subject.empty())
        reason_.cause = cause_ = core::quote(counts.subject) + ": " + std::string{reason_.cause};
    return &reason_;
}

CommandSession::CommandSession(std::span<const core::NativeEvent> events,
                               const core::CommandOptions& options,
                               const models::Geometry& geometry)
    : selection_{events},
      options_{.events = selection_.mask(),
               .per_thread = options.per_thread,
               .stable = options.stable,
               .cpu_level = options.cpu_level,
               .seed = options.seed,
               .geometry = geometry,
               .profile = options.profile} {}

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
    if (running_) counts_ = job_->read();
}

void CommandSession::read(std::span<core::Sample> totals) noexcept {
    refresh();
    selection_.pick(counts_.totals, miss_.of(counts_), totals);
}

std::optional<core::Profile> CommandSession::take_profile() {
    if (!job_ || options_.profile == core::ProfileKind::none) return std::nullopt;
    return job_->profile(selection_.events());
}

int CommandSession::execute(const char* path, char* const* arguments, char* const* environment) {
    return job_->execute(path, arguments, environment);
}

std::unique_ptr<core::Session> CommandSession::join(std::span<const core::NativeEvent> events) {
    return std::make_unique<JoinedSession>(events, *job_);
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
