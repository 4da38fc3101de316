// Counts a command by single-stepping it, with all its threads and children.
//
//     oracle command|region FILE PROGRAM [ARGUMENT...]
//
// Writes `value,,event` lines to FILE, and exits as a shell would report the program's end.
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <exception>
#include <fstream>
#include <map>
#include <set>

#include "stepper.hpp"

namespace oracle {
namespace {

class Tracer {
public:
    // Returns the wait status of `root`, once it and all its descendants have ended.
    int trace(pid_t root, bool counting) {
        await_first_stop(root);
        Tracee{root}.follow_descendants();
        begin(root, counting);
        int root_status = 0;
        int status = 0;
        for (pid_t id = 0; (id = waitpid(-1, &status, __WALL)) > 0;) {
            if (id == root) root_status = status;
            dispatch(id, status);
        }
        return root_status;
    }

    [[nodiscard]] Totals totals() const {
        Totals totals;
        for (const auto& [code, tally] : profile_) classify(tally, totals);
        return totals;
    }

private:
    void dispatch(pid_t id, int status) {
        const auto thread = threads_.find(id);
        if (thread == threads_.end()) {
            early_.insert(id);
        } else if (!WIFSTOPPED(status)) {
            thread->second.on_death();
            threads_.erase(thread);
        } else if (status >> 16 == 0) {
            thread->second.on_signal(WSTOPSIG(status));
        } else {
            Stepper& stepper = thread->second;
            const pid_t subject = stepper.tracee().event_subject();
            if (status >> 16 != PTRACE_EVENT_EXEC) {
                await_first_stop(subject);
                begin(subject, stepper.counting());
            } else if (subject != id) {
                stepper.on_death();
                stepper = std::move(threads_.extract(subject).mapped());
            }
            stepper.on_ptrace_event(id);
        }
    }

    void await_first_stop(pid_t id) {
        if (early_.erase(id) == 0) waitpid(id, nullptr, __WALL);
    }

    void begin(pid_t id, bool counting) {
        threads_.try_emplace(id, id, profile_, counting).first->second.begin();
    }

    Profile profile_;
    std::map<pid_t, Stepper> threads_;
    std::set<pid_t> early_;  // stopped before their parents reported them
};

// A step that has to wake another CPU takes several times as long.
void stay_on_this_cpu() {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(static_cast<unsigned>(sched_getcpu()), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

int run(bool whole_command, const char* report, char** command) {
    stay_on_this_cpu();
    const pid_t child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0) execv(command[0], command);
        std::perror(command[0]);
        _exit(127);
    }
    Tracer tracer;
    const int status = tracer.trace(child, whole_command);
    std::ofstream file{report};
    for (const auto& [event, value] : tracer.totals()) file << value << ",," << event << '\n';
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace
}  // namespace oracle

int main(int argc, char** argv) try {
    const std::string_view mode = argc > 3 ? argv[1] : "";
    if (mode != "command" && mode != "region") {
        throw std::runtime_error{"usage: oracle command|region FILE PROGRAM [ARGUMENT...]"};
    }
    return oracle::run(mode == "command", argv[2], argv + 3);
} catch (const std::exception& error) {
    std::fprintf(stderr, "oracle: %s\n", error.what());
    return 125;
}
