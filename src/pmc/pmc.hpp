// The low-level view of the counters. docs/pmc.md describes each report. All may throw Error.
#pragma once

#include <cstdint>
#include <string_view>

#include "pmc/report.hpp"

namespace tallis::pmc {

// rdtsc, or Arm's virtual count, after all earlier instructions.
[[gnu::always_inline]] inline std::uint64_t read_time_stamp() noexcept {
    std::uint64_t ticks = 0;
#if defined(__x86_64__)
    std::uint64_t high = 0;
    asm volatile("lfence; rdtsc" : "=a"(ticks), "=d"(high) : : "memory");
    ticks |= high << 32U;
#else
    asm volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
#endif
    return ticks;
}
// If not, read_time_stamp raises SIGSEGV.
bool may_read_time_stamp();

// A CPU of -1 is the caller's.
Report info(int cpu);
// With no events, the time-stamp counter and the processor's own registers; a counter of -1 is all.
Report read(std::string_view events, int counter, int cpu);
Report test(int cpu);
Report cost(int cpu);

// A layout is `intel`, `amd` or `arm`; empty for this processor's.
Report encode(std::string_view fields_or_event, std::string_view layout);
Report decode(std::uint64_t word, std::string_view layout);

}  // namespace tallis::pmc
