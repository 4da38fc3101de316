// A counter of the calling thread, held on the PMU so that its register can be looked at.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sources/perf/kernel.hpp"

namespace tallis::pmc {

struct RegisterState {
    std::uint32_t number = 0;  // as rdpmc takes it
    std::uint64_t raw = 0;
    unsigned width = 0;
    std::uint64_t offset = 0;  // the kernel's; the count is this plus the sign-extended register
};

// User-mode events that every PMU has.
perf_event_attr instruction_counter();
// On Arm, the 64-bit cycle counter.
perf_event_attr cycle_counter();

class LiveCounter {
public:
    // Enabled, and pinned unless it joins a leader. Throws Error.
    explicit LiveCounter(perf_event_attr attributes, const LiveCounter* leader = nullptr);

    [[nodiscard]] const core::Descriptor& descriptor() const { return descriptor_; }
    // Empty if user mode may not read the register.
    [[nodiscard]] std::optional<RegisterState> peek() const;
    [[nodiscard]] std::optional<std::uint64_t> count() const;

private:
    core::Descriptor descriptor_;
    sources::perf::Mapping mapping_;
};

// The cause and the fix, for when `peek` gives nothing.
std::string why_no_user_reads();
// `counter 2`, `fixed counter 0` or `cycle counter`.
std::string register_name(std::uint32_t number);

inline constexpr std::uint32_t fixed_counter_flag = 1U << 30U;

}  // namespace tallis::pmc
