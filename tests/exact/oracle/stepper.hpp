// Steps one thread, and decides at each stop whether an instruction has retired.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include "classify.hpp"
#include "tracee.hpp"

namespace oracle {

using Profile = std::unordered_map<std::string, Tally>;  // by the code at the instruction

class Stepper {
public:
    Stepper(pid_t id, Profile& profile, bool counting)
        : tracee_{id}, profile_{&profile}, counting_{counting} {}

    [[nodiscard]] bool counting() const { return counting_; }
    [[nodiscard]] const Tracee& tracee() const { return tracee_; }

    // Each of these resumes the thread.
    void begin();
    void on_signal(int signal);
    void on_ptrace_event(pid_t id);

    void on_death();

private:
    using Place = std::pair<std::uint64_t, std::uint64_t>;  // rip and rsp

    void on_trap();
    void on_handler_entry(const user_regs_struct& now);
    void retire(const user_regs_struct& now);
    void retire_system_call(user_regs_struct now);
    bool return_from_marker(std::string_view marker, user_regs_struct& now);
    void aim(const user_regs_struct& now);
    void resume(int signal);

    Tracee tracee_;
    Profile* profile_;
    bool counting_;
    user_regs_struct before_{};
    Tally* next_ = nullptr;      // null if the next instruction can only fault
    bool delivering_ = false;    // a signal comes before the next instruction
    bool interrupted_ = false;   // the last system call has asked the kernel for a restart
    bool restarting_ = false;    // the next system call is one that was already counted
    std::set<Place> suspended_;  // system calls that restart when their handlers return
};

}  // namespace oracle
