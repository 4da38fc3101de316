// The ptrace requests that the oracle makes of one stopped thread.
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <cstdint>
#include <string>

namespace oracle {

class Tracee {
public:
    explicit Tracee(pid_t id) : id_{id} {}

    [[nodiscard]] user_regs_struct registers() const;
    void set_registers(user_regs_struct registers) const;

    [[nodiscard]] std::uint64_t word(std::uint64_t address) const;
    void set_word(std::uint64_t address, std::uint64_t value) const;

    // At least the longest instruction, unless the mapping ends first.
    [[nodiscard]] std::string code(std::uint64_t address) const;

    [[nodiscard]] int signal_code() const;
    [[nodiscard]] pid_t event_subject() const;

    void follow_descendants() const;
    void step(int signal) const;
    void run(int signal) const;

private:
    pid_t id_;
};

}  // namespace oracle
