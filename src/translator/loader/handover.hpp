// What an exec passes to the launcher, in the last entries of the environment.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace tallis::translator {

// Its value is "LEDGER,RECORD,DESCRIPTOR,NAME": the descriptor is of the ELF file, and the name is
// the one that the exec was given.
inline constexpr std::string_view handover_variable = "TALLIS_LAUNCH=";

// A thread has one restartable-sequences area, and it must be the program's.
inline constexpr const char* launcher_tunables = "GLIBC_TUNABLES=glibc.pthread.rseq=0";

inline constexpr std::size_t handover_entries = 2;

// The program's variables that would also steer the launcher's libc travel with this bit flipped
// in their first letter.
inline constexpr char disguise_bit = '\x80';

inline bool steers_libc(char first_letter, std::string_view rest) {
    constexpr std::array<std::string_view, 3> prefixes{"LD_", "GLIBC_TUNABLES=", "MALLOC_"};
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
        return first_letter == prefix.front() && rest.starts_with(prefix.substr(1));
    });
}

}  // namespace tallis::translator
