#include "cli/command.hpp"

#include <fcntl.h>
#include <paths.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "cli/subcommands.hpp"
#include "core/own_io.hpp"

namespace tallis::cli {
namespace {

std::string find_program(const std::string& name) {
    const char* variable = std::getenv("PATH");
    const std::string_view folders = variable != nullptr ? variable : _PATH_DEFPATH;
    const bool is_path = name.find('/') != std::string::npos;
    int error = ENOENT;
    for (std::size_t begin = 0; begin <= folders.size() && !name.empty();) {
        const std::size_t end =
            is_path ? folders.size() : std::min(folders.find(':', begin), folders.size());
        std::string path{is_path ? "" : folders.substr(begin, end - begin)};
        path.append(path.empty() ? "" : "/").append(name);
        struct stat status {};
        if (stat(path.c_str(), &status) == 0) {
            if (S_ISREG(status.st_mode) && eaccess(path.c_str(), X_OK) == 0) return path;
            error = EACCES;
        } else if (is_path) {
            error = errno;
        }
        begin = end + 1;
    }
    throw CannotRun{name, error};
}

[[noreturn]] void raise_system_error(const char* action) {
    throw std::system_error{errno, std::generic_category(), action};
}

}  // namespace

CannotRun::CannotRun(const std::string& name, int error)
    : std::runtime_error{core::Reason{
          "cannot run " + core::quote(name) + ": " + std::strerror(error),
          error == ENOENT ? "check its name, PATH, and the interpreter that it names"
                          : "check that it is a program that you may execute"}
                             .text()},
      exit_status_{error == ENOENT ? command_not_found : cannot_execute} {}

Command::Command(std::vector<std::string> words)
    : words_{std::move(words)}, path_{words_.empty() ? "" : find_program(words_.front())} {
    // Blocking, unlike a handler, leaves the command's dispositions as they were.
    sigemptyset(&awaited_);
    for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGCHLD})
        sigaddset(&awaited_, signal);
    pending_ = core::Descriptor{signalfd(-1, &awaited_, SFD_CLOEXEC)};
    if (!pending_) raise_system_error("cannot watch for signals");
    sigprocmask(SIG_BLOCK, &awaited_, &original_mask_);
    // If SIGCHLD was ignored, the kernel would discard the command's status.
    const struct sigaction by_default {};
    sigaction(SIGCHLD, &by_default, &original_child_action_);
}

Command::~Command() {
    // What is still pending was meant for the command, which has ended.
    const timespec no_wait{};
    while (sigtimedwait(&awaited_, nullptr, &no_wait) > 0) {
    }
    sigaction(SIGCHLD, &original_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

void Command::adopt_orphans() {
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) raise_system_error("cannot adopt orphans");
    adopts_orphans_ = true;
}

void Command::launch(const core::EventSet& events) {
    outcome_ = {};
    if (words_.empty()) return;
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) raise_system_error("cannot make a pipe");
    failure_reader_ = core::Descriptor{ends[0]};
    const core::Descriptor failure_writer{ends[1]};
    child_ = fork();
    if (child_ < 0) raise_system_error("cannot start a process");
    if (child_ == 0) become_command(events, failure_writer.number());
}

void Command::wait_until_executed() const {
    pollfd closed{failure_reader_.number(), POLLIN, 0};
    while (child_ > 0 && poll(&closed, 1, -1) < 0 && errno == EINTR) {
    }
}

void Command::terminate() const {
    if (child_ > 0) kill(child_, SIGTERM);
}

void Command::become_command(const core::EventSet& events, int failure_pipe) {
    std::string shell = _PATH_BSHELL;
    std::vector<char*> arguments{shell.data()};
    for (std::string& word : words_) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    sigaction(SIGCHLD, &original_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
    int error = events.execute(path_.c_str(), &arguments[1], environ);
    if (error == ENOEXEC) {
        // As execvp does, take a file of no known format for a shell script.
        arguments[1] = path_.data();
        error = events.execute(shell.c_str(), arguments.data(), environ);
    }
    _exit(write(failure_pipe, &error, sizeof error) > 0 ? cannot_execute : own_failure);
}

std::optional<Outcome> Command::wait(std::optional<Clock::time_point> deadline, int descriptor) {
    for (;;) {
        const std::int64_t left =
            deadline ? std::max<std::int64_t>(
                           (*deadline - Clock::now()) / std::chrono::nanoseconds{1}, 0)
                     : 0;
        const timespec timeout{left / 1'000'000'000, left % 1'000'000'000};
        std::array<pollfd, 2> awaited{{{pending_.number(), POLLIN, 0}, {descriptor, POLLIN, 0}}};
        ppoll(awaited.data(), awaited.size(), deadline ? &timeout : nullptr, nullptr);
        siginfo_t signal{};
        const timespec no_wait{};
        const bool signalled = sigtimedwait(&awaited_, &signal, &no_wait) >= 0;
        if (std::optional<Outcome> outcome = signalled ? on_signal(signal) : std::nullopt)
            return outcome;
        if (awaited[1].revents != 0 || (!signalled && deadline && Clock::now() >= *deadline))
            return std::nullopt;
    }
}

// Whether the command's own process has ended.
bool Command::reap() {
    const pid_t command = child_;
    int status = 0;
    for (pid_t ended = 0;
         (ended = waitpid(adopts_orphans_ ? -1 : command, &status, WNOHANG)) > 0;) {
        if (ended != command) continue;
        outcome_.wait_status = status;
        child_ = 0;
    }
    return child_ == 0;
}

std::optional<Outcome> Command::on_signal(const siginfo_t& signal) {
    if (signal.si_signo == SIGCHLD) {
        if (child_ == 0 || !reap()) return std::nullopt;
        int error = 0;
        if (core::read_own(failure_reader_.number(), std::span{&error, 1}) > 0)
            throw CannotRun{words_[0], error};
        return outcome_;
    }
    // The terminal, or the command signalling its group, has reached the command already.
    const bool own = child_ > 0 && signal.si_code != SI_KERNEL && signal.si_pid == child_;
    if (child_ > 0 && signal.si_code != SI_KERNEL && !own) kill(child_, signal.si_signo);
    if (!own && signal.si_signo != SIGUSR1 && signal.si_signo != SIGUSR2)
        outcome_.interrupted = true;
    return child_ == 0 && outcome_.interrupted ? std::optional{outcome_} : std::nullopt;
}

int end_like(int wait_status) {
    if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
    const int signal = WTERMSIG(wait_status);
    // Our core file would replace the command's.
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(signal, SIG_DFL);
    sigset_t only{};
    sigemptyset(&only);
    sigaddset(&only, signal);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    raise(signal);
    return 128 + signal;
}

}  // namespace tallis::cli
