// Carries the hooks across an exec, in two last entries of the environment.
//
// One names the boards. The other has the dynamic linker load tallis-io.so as an auditor, which
// hooks libc before anything is bound to it and takes both entries out. Under translation the
// launcher does that instead, so the linker has no more to do than it has alone.
#pragma once

#include <fcntl.h>

#include <span>

#include "io_hooks/counters.hpp"

namespace tallis::io_hooks {

inline constexpr const char* boards_variable = "TALLIS_IO_BOARDS=";  // "BOARD,PERIOD," for each
inline constexpr const char* auditor_variable = "LD_AUDIT=";
inline constexpr std::size_t handover_entries = 2;

// `auditor_variable` and the path, or empty if that is unknown.
extern std::array<char, 4200> auditor_entry;

// As execveat takes it.
struct Program {
    const char* path;
    int folder = AT_FDCWD;
};

// One attempt to execute a program. If that could not be hooked, the boards' counts are incomplete.
class Handover {
public:
    Handover(const Memberships& boards, Program program);

    // The number of pointers that `extend` needs; 0 if the environment stays as it is.
    [[nodiscard]] std::size_t room_for(char* const* environment) const;
    char* const* extend(char* const* environment, char** room);
    void give_up();
    // The exec has failed, so nothing is missed.
    void take_back() const;

private:
    const Memberships& boards_;
    bool is_followed_ = false;
    bool is_lost_ = false;
    std::array<char, 32 + 24 * most_boards> boards_entry_;
};

// In the new program: joins the boards, if the environment ends in a handover.
bool accept_handover(std::span<char* const> environment);
// Hooks the new program's libc, once it is mapped.
class Module;
void hook_new_program(const Module& libc);

}  // namespace tallis::io_hooks
