// How far a count may stray from what is expected. docs/validate.md gives the reasons.
#pragma once

#include <cstdint>

#include "validate/kernels.hpp"

namespace tallis::validate {

struct Band {
    std::int64_t least = 0;
    std::int64_t most = 0;

    [[nodiscard]] bool holds(std::int64_t count) const { return count >= least && count <= most; }
};

Band band_for(const Expectation& expected, const Kernel& kernel, Way way);
// A clock may take in time that a hypervisor stole, and the thread's CPU time does not.
Band band_for_clock(std::int64_t cpu_ns, std::int64_t wall_ns);

}  // namespace tallis::validate
