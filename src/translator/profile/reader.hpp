// Reads a job's store as counts for each instruction and each frame.
#pragma once

#include <span>

#include "core/profile.hpp"
#include "translator/decode/decoder.hpp"
#include "translator/profile/store.hpp"

namespace tallis::translator {

// Calls `visit(index, instruction)` for each of a block's. Their addresses are offsets in its file.
template <typename Visit>
void for_each_instruction(const ProfileStore& store, const ProfileStore::Block& block,
                          Visit visit) {
    const DecodeNeeds needs{.events = store.events() | (store.events().contains(modelled_cycles)
                                                            ? EventMask{Event::ticks}
                                                            : EventMask{})};
    const std::span code = store.code_of(block);
    Instruction instruction;
    for (std::size_t index = 0, done = 0; index < block.instructions && done < code.size();
         ++index) {
        decode(Address{block.offset + done}, code.subspan(done), needs, instruction);
        visit(static_cast<unsigned>(index), instruction);
        done += instruction.length;
    }
}

// With the columns in `order`. `sheets` have been used, and `totals` is what the job counted.
core::Profile read_profile(const ProfileStore& store, std::span<const Event> order,
                           std::size_t sheets, const Counts& totals);

}  // namespace tallis::translator
