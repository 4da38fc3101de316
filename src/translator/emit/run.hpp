// Decides how far one fragment reaches, and where its labels go.
#pragma once

#include <array>
#include <bitset>
#include <span>

#include "translator/cache/code_cache.hpp"
#include "translator/cache/program_code.hpp"

namespace tallis::translator {

// Whether the runtime, not a copy, must run this instruction.
bool needs_runtime(const Instruction& instruction, const Plan& plan);

// Instructions in address order: on through calls and untaken branches, up to a jump or a return.
// The fragment keeps the compiler's layout, and most of what it holds will run soon.
class Run {
public:
    static constexpr std::size_t longest = 256;

    void scan(Address start, ProgramCode& code, CodeCache& cache);
    void scan_one(Address start, ProgramCode& code, const Plan& plan);

    [[nodiscard]] const CodeArea& area() const { return area_; }
    [[nodiscard]] std::span<const Instruction> instructions() const {
        return std::span{instructions_}.first(size_);
    }

    // Up to the first call in it. None unless it is a loop head.
    [[nodiscard]] unsigned registers_in_loop(Address head) const;
    [[nodiscard]] bool holds(Address address) const;  // as a label
    // Whether other code may enter at this instruction.
    [[nodiscard]] bool is_label(const Instruction& instruction) const {
        return labels_[offset_of(instruction.address)];
    }
    [[nodiscard]] bool is_loop_head(const Instruction& instruction) const {
        return loop_heads_[offset_of(instruction.address)];
    }

private:
    static constexpr std::size_t most_bytes = longest * longest_instruction + 1;

    [[nodiscard]] std::size_t offset_of(Address address) const {
        return address - instructions_.front().address;
    }
    void note_labels(const Instruction& instruction);

    std::array<Instruction, longest> instructions_;
    std::size_t size_ = 0;
    CodeArea area_;
    std::bitset<most_bytes> labels_;
    std::bitset<most_bytes> loop_heads_;
};

}  // namespace tallis::translator
