// Runs a command under an event set, so that it sees nothing of Tallis but its parent.
#pragma once

#include <chrono>
#include <csignal>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/event_set.hpp"

namespace tallis::cli {

class CannotRun : public std::runtime_error {
public:
    CannotRun(const std::string& name, int error);
    [[nodiscard]] int exit_status() const { return exit_status_; }

private:
    int exit_status_;
};

struct Outcome {
    int wait_status = 0;
    std::chrono::nanoseconds elapsed{};
    bool interrupted = false;  // Tallis itself was asked to end
};

// While one exists, signals that would end Tallis end the command instead, so it still reports.
class Command {
public:
    // Searches PATH as a shell does. Throws CannotRun.
    explicit Command(std::vector<std::string> words);
    Command(const Command&) = delete;
    Command& operator=(const Command&) = delete;
    ~Command();

    // Starts the set, runs the command to its end, and stops the set. Throws CannotRun or Error.
    Outcome run(core::EventSet& events);

private:
    [[noreturn]] void become_command(const core::EventSet& events, int failure_pipe);
    void wait_for(pid_t child, Outcome& outcome) const;

    std::vector<std::string> words_;
    std::string path_;
    sigset_t awaited_{};
    sigset_t original_mask_{};
    struct sigaction original_child_action_ {};
};

// Returns the command's exit status, or dies of the signal that killed it.
int end_like(int wait_status);

}  // namespace tallis::cli
