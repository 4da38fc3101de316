// Decides which words a block adds to the access stream, and before which instruction each is
// written.
#pragma once

#include <array>
#include <span>

#include "models/trace.hpp"
#include "translator/decode/accesses.hpp"

namespace tallis::translator {

class AccessSchedule {
public:
    struct Word {
        Access access;
        const Instruction* written_at = nullptr;
        unsigned index_bits = 0;  // of a gather's indexes, which follow it
        unsigned index_register = 0;

        // What tells whether a later address is counted from the same value.
        const Instruction* origin_set_by = nullptr;
        int stack_change = 0;
    };

    // One that `goes_on` can be reached only through the one before.
    void add_block(std::span<const Instruction> block, bool goes_on);

    // For each instruction in turn.
    std::span<const Word> take_words_at(const Instruction& instruction);

private:
    [[nodiscard]] const Instruction* last_to_set(const Access& access) const;
    bool merge(const Access& access);

    std::array<Word, 2 * models::Stretch::most_words> words_;
    std::size_t size_ = 0;
    std::size_t taken_ = 0;
    std::size_t first_mergeable_ = 0;
    std::array<const Instruction*, 16> set_by_{};
    int stack_change_ = 0;
};

}  // namespace tallis::translator
