// Exact counting of one run of a command.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/source.hpp"
#include "sources/exact/vocabulary.hpp"
#include "translator/job.hpp"

namespace tallis::sources::exact {

// Keeps the text of what a job has missed.
class JobMiss {
public:
    // Null if the counts are complete.
    const core::Reason* of(const translator::JobCounts& counts);

private:
    std::string cause_;
    core::Reason reason_;
};

class CommandSession final : public core::Session, private core::Launcher {
public:
    CommandSession(std::span<const core::NativeEvent> events, const core::CommandOptions& options,
                   const models::Geometry& geometry);

    void start() override;
    void stop() noexcept override;
    void read(std::span<core::Sample> totals) noexcept override;
    // The translator keeps a job's problem for as long as the job.
    void forget_misses() noexcept override {}
    core::Launcher* launcher() override { return this; }
    std::optional<core::Profile> take_profile() override;

private:
    int execute(const char* path, char* const* arguments, char* const* environment) override;
    std::vector<core::ThreadSamples> threads() override;
    std::unique_ptr<core::Session> join(std::span<const core::NativeEvent> events) override;

    void refresh();

    Selection selection_;
    translator::JobOptions options_;
    std::optional<translator::Job> job_;
    bool running_ = false;
    translator::JobCounts counts_;
    JobMiss miss_;
    std::map<translator::Problem, core::Reason> missed_by_threads_;
};

}  // namespace tallis::sources::exact
