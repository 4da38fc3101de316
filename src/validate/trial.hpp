// One run of a kernel under a set of events.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/event_set.hpp"
#include "validate/kernels.hpp"

namespace tallis::validate {

struct Trial {
    // Of exactly the kernel's iterations: what a call and a read cost is measured and taken off.
    std::vector<std::int64_t> counts;
    // With that left in, as the two times have it.
    std::vector<std::int64_t> gross_counts;
    std::int64_t cpu_ns = 0;
    std::int64_t wall_ns = 0;
};

// In a process of its own, so that it meets nothing that an earlier one left in the translator or
// the models, and a crash is only a failure. Throws Error.
Trial run_trial(const Kernel& kernel, std::span<const std::string> events,
                const core::Catalogue& catalogue, const core::SetOptions& options);

}  // namespace tallis::validate
