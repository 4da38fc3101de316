// What the models are told of a thread's work: the code that it ran, and the memory that it
// touched.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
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
class Stretch {
public:
    static constexpr unsigned most_bytes = 64;  // so that it lies in two lines at most
    static constexpr unsigned most_instructions = 32;
    static constexpr unsigned most_words = 15;

    // It is one word, with the start at the bottom.
    static constexpr unsigned ending_shift = 47;
    static constexpr unsigned last_byte_shift = 50;  // of the size less one
    static constexpr unsigned last_size_shift = 56;
    static constexpr unsigned words_shift = 60;

    Stretch() = default;
    Stretch(std::uint64_t start, std::uint64_t size, Ending ending = Ending::none,
            std::uint64_t last_size = 0)
        : word_{start % (std::uint64_t{1} << ending_shift) |
                static_cast<std::uint64_t>(ending) << ending_shift | (size - 1) << last_byte_shift |
                last_size << last_size_shift} {}

    void add_words(std::uint64_t more) { word_ += more << words_shift; }

    [[nodiscard]] std::uint64_t start() const { return field(0, ending_shift); }
    [[nodiscard]] std::uint64_t size() const { return field(last_byte_shift, last_size_shift) + 1; }
    [[nodiscard]] std::uint64_t end() const { return start() + size(); }
    [[nodiscard]] Ending ending() const {
        return static_cast<Ending>(field(ending_shift, last_byte_shift));
    }
    // Of its last instruction.
    [[nodiscard]] std::uint64_t last_size() const { return field(last_size_shift, words_shift); }
    // Of the access stream.
    [[nodiscard]] std::uint64_t words() const { return word_ >> words_shift; }

private:
    [[nodiscard]] std::uint64_t field(unsigned first, unsigned end) const {
        return word_ % (std::uint64_t{1} << end) >> first;
    }

    std::uint64_t word_ = 0;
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
    std::optional<Stretch> last;  // as much of the last step as has run
    std::uint64_t next = 0;
    std::span<const std::uint64_t> words;

    [[nodiscard]] const Stretch& stretch(std::size_t step) const { return table[path[step]]; }
};

}  // namespace tallis::models
