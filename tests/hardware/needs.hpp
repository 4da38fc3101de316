// What a test needs of the machine. It skips, with the reason, where that is lacking.
#pragma once

#include <gtest/gtest.h>
#include <tallis/tallis.hpp>

#include <cstdlib>
#include <string>

namespace tallis::test {

// Why the event cannot be counted, or nothing.
inline std::string obstacle_to(const std::string& event, const Options& options = {}) {
    try {
        const Counters counters({event}, options);
        return "";
    } catch (const Error& error) {
        return error.what();
    }
}

// The machine of tests/emulated, whose PMU is known, and where nothing else runs.
inline bool in_emulator() {
    return std::getenv("TALLIS_TEST_EMULATED") != nullptr;
}

// Counting a whole CPU would watch other people's work, so it needs a machine of the tests' own.
inline std::string obstacle_to_whole_cpus() {
    if (in_emulator() || std::getenv("TALLIS_TEST_WHOLE_CPUS") != nullptr) return "";
    return "it counts whole CPUs; on a machine of your own, set TALLIS_TEST_WHOLE_CPUS=1";
}

}  // namespace tallis::test

#define SKIP_IF(obstacle) \
    if (const std::string reason = (obstacle); !reason.empty()) GTEST_SKIP() << reason
