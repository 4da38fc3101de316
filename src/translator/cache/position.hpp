// What an address in the code cache means: enough to rebuild the program's exact state there.
#pragma once

#include <cstdint>

#include "translator/emit/tally.hpp"

namespace tallis::translator {

// What is left to undo or finish. While "scratch" is spilled, rcx is ours, and its value is in r10.
enum class Stage : std::uint8_t {
    settled,          // nothing
    copied,           // nothing, and the bytes from here on are the program's own
    branched,         // nothing, and a conditional branch has just been taken
    base_spilled,     // one register is ours, as when it stands in for RIP
    rcx_in_r11,       // the same for rcx, whose value is in r11
    scratch_spilled,  //
    called,           // our return address is on the stack

    entering,  // the same, at the callee; the program's is in r11
    // Past the point of no return: the program's PC is in r11, and scratch is spilled.
    transferring,
    calling,          // our return address is on the stack, and the position's PC belongs there
    landing_pushed,   // a landing has taken the place of the popped return address
    landing_popped,   // and is still there, below the stack pointer
    searching,        // rax is spilled too
    searching_flags,  // and so are the flags

    resuming,  // the PC is on top of the stack, as a gate is about to return
};

// Translated code keeps these for itself, and lends them back to an instruction that names one. To
// restore them after each use would chain every return to the last, through a store and a load.
inline constexpr std::uint16_t own_registers = bit_of(Register::r10) | bit_of(Register::r11);

struct Position {
    Address pc{};
    Stage stage = Stage::settled;
    Register base = Register::none;  // with Stage::base_spilled

    // A bit for each borrowed register that holds the program's value for now, and for each that
    // holds more of it than the low 128 bits.
    std::uint8_t lent = 0;
    std::uint8_t lent_whole = 0;

    std::uint16_t taken = 0;  // own_registers whose values are in their slots
    std::uint32_t block = 0;  // of a profile: the one entered last
    Tally pending;            // the true counts, less the counters
};

inline constexpr std::uint8_t all_lent = (1U << Plan::most_borrowed) - 1;

}  // namespace tallis::translator
