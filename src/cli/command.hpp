// Runs a command under an event set, so that it sees nothing of Tallis but its parent.
#pragma once

#include <chrono>
#include <csignal>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/descriptor.hpp"
#include "core/event_set.hpp"

namespace tallis::cli {

class CannotRun : public std::runtime_error {
public:
    CannotRun(const std::string& name, int error);
    [[nodiscard]] int exit_status() const { return exit_status_; }

private:
    int exit_status_;
};

using Clock = std::chrono::steady_clock;

struct Outcome {
    int wait_status = 0;
    bool interrupted = false;  // Tallis itself was asked to end
};

// While one exists, signals that would end Tallis end the command instead, so it still reports.
class Command {
public:
    // Searches PATH as a shell does. With no words, there is only Tallis to end. Throws CannotRun.
    explicit Command(std::vector<std::string> words);
    Command(const Command&) = delete;
    Command& operator=(const Command&) = delete;
    ~Command();

    // Before the launch: a process whose parent ends stays below Tallis, which reaps it.
    void adopt_orphans();
    // Through a set that is running.
    void launch(const core::EventSet& events);
    void wait_until_executed() const;
    // Empty if the deadline comes first, or `descriptor` becomes readable. Throws CannotRun.
    std::optional<Outcome> wait(std::optional<Clock::time_point> deadline = std::nullopt,
                                int descriptor = -1);
    void terminate() const;

private:
    [[noreturn]] void become_command(const core::EventSet& events, int failure_pipe);
    std::optional<Outcome> on_signal(const siginfo_t& signal);
    bool reap();

    std::vector<std::string> words_;
    std::string path_;
    pid_t child_ = 0;
    core::Descriptor failure_reader_;
    Outcome outcome_;
    bool adopts_orphans_ = false;
    sigset_t awaited_{};
    core::Descriptor pending_;  // readable while one of those is
    sigset_t original_mask_{};
    struct sigaction original_child_action_ {};
};

// Returns the command's exit status, or dies of the signal that killed it.
int end_like(int wait_status);

}  // namespace tallis::cli
