#include "stepper.hpp"

#include <sys/syscall.h>
#include <ucontext.h>

#include <csignal>
#include <cstddef>
#include <stdexcept>

#include "markers.h"

namespace oracle {
namespace {

constexpr std::uint64_t trap_flag = ZYDIS_CPUFLAG_TF;

// The kernel's private ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND and ERESTART_RESTARTBLOCK.
bool asks_for_restart(const user_regs_struct& registers) {
    const auto error = -static_cast<std::int64_t>(registers.rax);
    return static_cast<std::int64_t>(registers.orig_rax) >= 0 &&
           (error == 512 || error == 513 || error == 514 || error == 516);
}

}  // namespace

void Stepper::begin() {
    aim(tracee_.registers());
    resume(0);
}

void Stepper::on_signal(int signal) {
    if (signal == SIGTRAP) {
        on_trap();
    } else {
        resume(signal);
    }
}

// The system call is still under way. A thread that calls execve takes its process's id.
void Stepper::on_ptrace_event(pid_t id) {
    tracee_ = Tracee{id};
    resume(0);
}

// The thread died in a system call, such as exit, which will never report its step.
void Stepper::on_death() {
    if (counting_ && next_ != nullptr && next_->instruction.is_system_call() && !delivering_ &&
        !interrupted_ && !restarting_) {
        ++next_->runs;
    }
}

void Stepper::on_trap() {
    const int code = tracee_.signal_code();
    user_regs_struct now = tracee_.registers();
    int signal = 0;
    if (code == SI_KERNEL && return_from_marker(ORACLE_BEGIN_MARKER, now)) {
        counting_ = true;
    } else if (!counting_ || code <= 0) {
        resume(SIGTRAP);  // the program's own
        return;
    } else if (code == SIGTRAP) {
        on_handler_entry(now);
    } else if (return_from_marker("\xcc" ORACLE_END_MARKER, now)) {
        counting_ = false;  // and the call that led here is not counted
    } else {
        retire(now);
        if (code == SI_KERNEL) signal = SIGTRAP;  // int3
    }
    aim(now);
    resume(signal);
}

// The kernel reports the entry to a handler as a step, though no instruction has run.
void Stepper::on_handler_entry(const user_regs_struct& now) {
    const auto saved = [&](std::size_t index) {
        return tracee_.word(now.rdx + offsetof(ucontext_t, uc_mcontext) + index * sizeof(greg_t));
    };
    const Place place{saved(REG_RIP), saved(REG_RSP)};
    if (restarting_ || (interrupted_ && place.first != before_.rip)) suspended_.insert(place);
    interrupted_ = restarting_ = false;
}

void Stepper::retire(const user_regs_struct& now) {
    if (interrupted_) {  // no handler ran, so the kernel has made the same system call again
        interrupted_ = asks_for_restart(now);
        return;
    }
    if (next_ == nullptr) throw std::runtime_error{"an instruction ran that Zydis cannot decode"};
    const Instruction& instruction = next_->instruction;
    if (instruction.is_system_call()) {
        retire_system_call(now);
        return;
    }
    if (instruction.is_repeated()) {
        next_->iterations += instruction.counter(before_.rcx - now.rcx);
        if (now.rip == before_.rip) return;
    }
    ++next_->runs;
    if (instruction.is_conditional_branch() && instruction.is_taken(before_.eflags, before_.rcx)) {
        ++next_->taken;
    }
    // The program must not see the flag that steps it.
    if (instruction.name().starts_with("pushf")) {
        tracee_.set_word(now.rsp, tracee_.word(now.rsp) & ~trap_flag);
    }
}

void Stepper::retire_system_call(user_regs_struct now) {
    if (!restarting_) ++next_->runs;
    interrupted_ = asks_for_restart(now);
    const bool native = next_->instruction.name() == "syscall";
    const bool handler_returned = native && before_.rax == SYS_rt_sigreturn;
    restarting_ = handler_returned && suspended_.erase({now.rip, now.rsp}) != 0;
    if (native && !handler_returned) {
        now.r11 &= ~trap_flag;
        tracee_.set_registers(now);
    }
}

bool Stepper::return_from_marker(std::string_view marker, user_regs_struct& now) {
    if (!tracee_.code(now.rip).starts_with(marker)) return false;
    now.rip = tracee_.word(now.rsp);
    now.rsp += 8;
    now.rax = 0;
    now.eflags &= ~trap_flag;  // after a stepped popf, the kernel takes it for the program's own
    tracee_.set_registers(now);
    return true;
}

void Stepper::aim(const user_regs_struct& now) {
    before_ = now;
    const std::string code = tracee_.code(now.rip);
    auto known = profile_->find(code);
    if (known == profile_->end()) {
        if (const auto instruction = Instruction::decode(code)) {
            known = profile_->emplace(code, Tally{*instruction}).first;
        }
    }
    next_ = known == profile_->end() ? nullptr : &known->second;
}

void Stepper::resume(int signal) {
    delivering_ = signal != 0;
    if (counting_) {
        tracee_.step(signal);
    } else {
        tracee_.run(signal);
    }
}

}  // namespace oracle
