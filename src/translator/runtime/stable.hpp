// The fixed machine that a program sees under --stable: one processor, one address layout, and
// randomness from a seed.
#pragma once

#include <atomic>
#include <cstdint>

#include "translator/decode/instruction.hpp"
#include "translator/platform/context.hpp"
#include "translator/platform/kernel.hpp"

namespace tallis::translator {

// Whether this processor has all of x86-64-v`level`.
bool can_pretend_level(unsigned level);

class StableWorld {
public:
    // All far from where the kernel puts anything, the launcher included, and from
    // AddressSanitizer's own areas.
    static constexpr Address heap{0x3f00'0000'0000};
    static constexpr Address code_cache{0x4800'0000'0000};  // the program's mappings lie just below
    static constexpr Address stack_pointer{0x4900'0000'0000};

    StableWorld(unsigned cpu_level, std::uint64_t seed) : level_{cpu_level}, random_state_{seed} {}

    // Answers cpuid, and xgetbv for XCR0. False for anything else.
    bool identify(const Instruction& instruction, Context& context) const;
    [[nodiscard]] CpuidLeaf leaf(std::uint32_t number, std::uint32_t subleaf) const;
    [[nodiscard]] std::uint64_t state_parts() const;

    // Suggests an address to a call that leaves it to the kernel.
    void place_mapping(SystemCall& call);
    Address next_mapping(std::uint64_t size);

    void seed(std::uint64_t value) { random_state_ = value; }
    std::uint64_t next_random();
    long get_random(const SystemCall& call);

private:
    void place_moving_mapping(SystemCall& call);

    unsigned level_;
    std::atomic<std::uint64_t> random_state_;
    std::atomic<std::uint64_t> mapped_ = 0;
};

}  // namespace tallis::translator
