// An event as the kernel wants it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/event_name.hpp"
#include "core/refusal.hpp"

namespace tallis::sources::perf {

enum class Kind : std::uint8_t {
    software,  // the kernel's own, which never waits for a counter
    core,      // a processor core's PMU
    hook,      // a tracepoint, a breakpoint, or another PMU that follows a thread
    machine,   // uncore or energy: it counts for a whole package, whoever runs there
};

// config, config1 and config2; for a breakpoint, the last two are its address and length.
using Configs = std::array<std::uint64_t, 3>;

inline bool covers(const std::vector<int>& cpus, int cpu) {
    return cpu < 0 || cpus.empty() || std::binary_search(cpus.begin(), cpus.end(), cpu);
}

// One PMU's share of an event.
struct Part {
    std::uint32_t type = 0;
    Configs configs{};
    std::uint32_t breakpoint_type = 0;
    std::vector<int> cpus;  // where that PMU counts; empty if everywhere

    // A CPU of -1 is any.
    [[nodiscard]] bool counts_on(int cpu) const { return covers(cpus, cpu); }
    bool operator==(const Part&) const = default;
};

// The count is the sum of the parts: one for each core type, or for each box of an uncore unit.
struct Encoding {
    Kind kind = Kind::core;
    std::vector<Part> parts;
    double scale = 1;
    bool in_kernel = false;      // with the kernel excluded, it would open and stay at 0
    bool unfiltered = false;     // its PMU refuses to exclude any mode
    bool one_core_type = false;  // of several, so a thread that runs elsewhere is no loss
    bool watches_code = false;   // translated code runs at other addresses, so it would see none

    std::string description;
    std::string_view unit;
    core::Modes modes = core::Modes::unspecified;  // if its name sets them
    std::optional<core::Refusal> refusal;          // why this machine cannot count it
};

// Throws Error if it has none there.
inline const Part& part_on(const Encoding& encoding, int cpu) {
    for (const Part& part : encoding.parts)
        if (part.counts_on(cpu)) return part;
    core::Refusal{Status::unavailable, "CPU " + std::to_string(cpu) + " lacks this event's PMU",
                  "choose a CPU of that type"}
        .raise();
}

}  // namespace tallis::sources::perf
