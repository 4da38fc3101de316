// What the models are told of a thread's work: the code that it ran, and the memory that it
// touched.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tallis::models {

enum class Ending : std::uint8_t {
    conditional,
    none,
    jump,
    call,
    indirect_jump,
    indirect_call,
    near_return,
};

// Instructions that run one after another. Of their branches, only the last may be taken.
struct Stretch {
    static constexpr unsigned most_bytes = 64;  // so that it lies in two lines at most
    static constexpr unsigned most_instructions = 32;

    std::uint64_t start = 0;
    std::uint8_t size = 0;
    std::uint8_t last_size = 0;
    std::uint8_t instructions = 0;
    std::uint8_t words = 0;  // of the access stream
    Ending ending = Ending::none;

    [[nodiscard]] std::uint64_t end() const { return start + size; }
};

// A word of the access stream holds an address, then a store bit, a size, and the place of its
// instruction in the stretch. A size that no operand has opens a group of words.
namespace access {
inline constexpr unsigned tag_shift = 48;
inline constexpr unsigned size_shift = 49;  // of the size less one
inline constexpr unsigned largest = 126;
inline constexpr unsigned instruction_shift = 59;
inline constexpr std::uint64_t address_mask = (std::uint64_t{1} << tag_shift) - 1;

// With the number of rounds for an address. The accesses of its first round follow: one, or two
// if the store bit is set.
inline constexpr unsigned repeat = 127;
// With the number of indexes, their width and their scale in the low three bytes. The access that
// they are added to follows, and then the indexes.
inline constexpr unsigned scatter = 128;
inline constexpr unsigned index_words = 8;

constexpr std::uint64_t word(std::uint64_t address, unsigned size, bool is_store,
                             unsigned instruction = 0) {
    return address + (std::uint64_t{size - 1} << size_shift) +
           (std::uint64_t{is_store ? 1U : 0U} << tag_shift) +
           (std::uint64_t{instruction} << instruction_shift);
}
constexpr unsigned size_of(std::uint64_t word) {
    return static_cast<unsigned>(word >> size_shift & 0x7fU) + 1U;
}
constexpr bool is_store(std::uint64_t word) {
    return (word >> tag_shift & 1U) != 0;
}
}  // namespace access

struct Trace {
    const Stretch* table = nullptr;
    const std::uint32_t* path = nullptr;  // indexes into the table
    std::size_t steps = 0;
    Stretch last;  // as much of the last step as has run
    std::uint64_t next = 0;
    std::span<const std::uint64_t> words;

    [[nodiscard]] const Stretch& stretch(std::size_t step) const { return table[path[step]]; }
};

}  // namespace tallis::models
