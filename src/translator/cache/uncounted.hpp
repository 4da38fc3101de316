// Code of Tallis's that runs among the program's, such as the I/O hooks. It is translated like any
// other, since it calls and is called by the program, and adds nothing to any count.
#pragma once

#include <cstring>

#include "translator/decode/instruction.hpp"

// The linker defines these if the module has such code.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,modernize-avoid-c-arrays)
extern "C" __attribute__((visibility("hidden"), weak)) const char __start_tallis_uncounted[];
extern "C" __attribute__((visibility("hidden"), weak)) const char __stop_tallis_uncounted[];
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,modernize-avoid-c-arrays)

namespace tallis::translator {

inline bool is_uncounted(Address address) {
    return AddressRange{address_of(__start_tallis_uncounted), address_of(__stop_tallis_uncounted)}
        .contains(address);
}

// Also the `jmp [rip]` with which a hook has overwritten a function. `end` is that of its area.
inline bool is_uncounted(const Instruction& instruction, Address end) {
    if (is_uncounted(instruction.address)) return true;
    Address target{};
    if (instruction.flow != Flow::indirect_jump || instruction.target != instruction.next() ||
        end - instruction.next() < sizeof target)
        return false;
    std::memcpy(&target, pointer_to(instruction.next()), sizeof target);
    return is_uncounted(target);
}

}  // namespace tallis::translator
