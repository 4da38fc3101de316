#include "tracee.hpp"

#include <sys/ptrace.h>

#include <array>
#include <bit>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace oracle {
namespace {

// ESRCH means that another thread has ended the process. Its death is the next thing reported.
template <typename Data>
long request(__ptrace_request what, pid_t id, std::uint64_t address, Data data) {
    errno = 0;
    const long result = ptrace(what, id, address, data);
    if (errno != 0 && errno != ESRCH) {
        throw std::system_error{errno, std::generic_category(), "ptrace"};
    }
    return result;
}

}  // namespace

user_regs_struct Tracee::registers() const {
    user_regs_struct registers{};
    request(PTRACE_GETREGS, id_, 0, &registers);
    return registers;
}

void Tracee::set_registers(user_regs_struct registers) const {
    request(PTRACE_SETREGS, id_, 0, &registers);
}

std::uint64_t Tracee::word(std::uint64_t address) const {
    return static_cast<std::uint64_t>(request(PTRACE_PEEKDATA, id_, address, nullptr));
}

void Tracee::set_word(std::uint64_t address, std::uint64_t value) const {
    request(PTRACE_POKEDATA, id_, address, value);
}

std::string Tracee::code(std::uint64_t address) const {
    std::string bytes;
    // Aligned words never straddle the end of a mapping.
    for (std::uint64_t next = address - address % 8; bytes.size() < 24; next += 8) {
        errno = 0;
        const auto word = std::bit_cast<std::array<char, 8>>(ptrace(PTRACE_PEEKTEXT, id_, next, 0));
        if (errno != 0) break;
        bytes.append(word.data(), word.size());
    }
    return bytes.erase(0, address % 8);
}

int Tracee::signal_code() const {
    siginfo_t info{};
    request(PTRACE_GETSIGINFO, id_, 0, &info);
    return info.si_code;
}

pid_t Tracee::event_subject() const {
    unsigned long message = 0;
    request(PTRACE_GETEVENTMSG, id_, 0, &message);
    return static_cast<pid_t>(message);
}

void Tracee::follow_descendants() const {
    request(PTRACE_SETOPTIONS, id_, 0,
            long{PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                 PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL});
}

void Tracee::step(int signal) const {
    request(PTRACE_SINGLESTEP, id_, 0, long{signal});
}

void Tracee::run(int signal) const {
    request(PTRACE_CONT, id_, 0, long{signal});
}

}  // namespace oracle
