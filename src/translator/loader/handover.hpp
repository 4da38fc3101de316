// What an exec passes to the launcher, in the last entries of the environment.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "translator/ledger/ledger.hpp"
#include "translator/platform/text.hpp"

namespace tallis::translator {

// Its value is "TERMS,RECORD,DESCRIPTOR,NAME": the descriptor is of the ELF file, and the name is
// the one that the exec was given.
inline constexpr std::string_view handover_variable = "TALLIS_LAUNCH=";

// Two letters a byte, whatever its value, so that the program's stack does not move.
using TermsBytes = std::array<std::uint8_t, sizeof(Ledger::Terms)>;
using TermsText = Text<2 * sizeof(Ledger::Terms) + 1>;

inline TermsText spell_terms(const Ledger::Terms& terms) {
    TermsText text;
    for (const std::uint8_t byte : std::bit_cast<TermsBytes>(terms)) {
        const std::array letters{static_cast<char>('a' + byte / 16),
                                 static_cast<char>('a' + byte % 16)};
        text.append({letters.data(), letters.size()});
    }
    return text;
}

inline std::optional<Ledger::Terms> parse_terms(std::string_view text) {
    TermsBytes bytes{};
    if (text.size() != 2 * bytes.size()) return std::nullopt;
    for (std::size_t at = 0; at < bytes.size(); ++at)
        bytes[at] = static_cast<std::uint8_t>((text[2 * at] - 'a') * 16 + text[2 * at + 1] - 'a');
    return std::bit_cast<Ledger::Terms>(bytes);
}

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
