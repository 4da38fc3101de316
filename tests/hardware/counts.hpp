// What a PMU may count for known work. The emulated one must be right to the instruction; silicon
// adds a few for each interrupt.
#pragma once

#include <gmock/gmock.h>

#include <thread>

#include "hardware/needs.hpp"
#include "support/workloads.hpp"

namespace tallis::test {

inline constexpr std::int64_t million = 1'000'000;

inline auto between(std::int64_t least, std::int64_t most) {
    return testing::AllOf(testing::Ge(least), testing::Le(most));
}

inline auto exactly(std::int64_t count) {
    const std::int64_t slack = in_emulator() ? 0 : 200 + count / 10'000;
    return between(count - slack, count + slack);
}

// For a count that also holds a thread's start and end, or a process's.
inline auto a_little_over(std::int64_t count) {
    return between(count, count + 200'000);
}

// 10 million instructions, and 20 million more.
inline void work_here_and_in_a_thread() {
    run_instructions(10 * million);
    std::thread{run_instructions, 20 * million}.join();
}

}  // namespace tallis::test
