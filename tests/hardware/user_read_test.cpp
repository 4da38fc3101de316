// One real counter, read both from its register and by read().
#include <gtest/gtest.h>

#include "pmc/live_counter.hpp"
#include "sources/perf/pmu_probe.hpp"
#include "sources/perf/user_read.hpp"
#include "support/workloads.hpp"

namespace tallis::pmc {
namespace {

// The instructions from a read of the register to a read() of the same counter.
[[gnu::noinline]] std::uint64_t gap_between_reads(const LiveCounter& counter) {
    const RegisterState state = counter.peek().value();
    return counter.count().value() - state.offset -
           sources::perf::sign_extended(state.raw, state.width);
}

TEST(UserRead, EqualsTheSystemCallEvenAfterTheRegisterWraps) {
    if (const auto refusal = sources::perf::check_pmu()) GTEST_SKIP() << refusal->text();
    cpu_set_t only{};
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &only);
    ASSERT_EQ(sched_setaffinity(0, sizeof only, &only), 0);
    const LiveCounter counter{instruction_counter()};
    if (!counter.peek()) GTEST_SKIP() << why_no_user_reads();

    gap_between_reads(counter);
    const std::uint64_t gap = gap_between_reads(counter);
    EXPECT_LT(gap, 2000);
    const double slack = std::getenv("TALLIS_TEST_EMULATED") != nullptr ? 0 : 5;
    // The kernel reloads a 32-bit counter after every 2^31 events.
    for (int round = 0; round < 22; ++round) {
        test::run_instructions(100'000'000);
        EXPECT_NEAR(static_cast<double>(gap_between_reads(counter)), static_cast<double>(gap),
                    slack);
    }
    EXPECT_GT(counter.count(), 2'200'000'000);
}

}  // namespace
}  // namespace tallis::pmc
