// The C++ header adds nothing to exact counts. This file is built without optimisation, which is
// where a wrapper would show most. tests/exact covers the counting itself.
#include <gtest/gtest.h>
#include <tallis/tallis.hpp>

#include "support/matchers.hpp"

namespace tallis {
namespace {

constexpr Options exactly{.method = Method::exact};

// Each round: a jump, a decrement and a conditional jump.
[[gnu::always_inline]] inline void jump(std::int64_t rounds) {
    asm volatile("1: jmp 2f; 2: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
}

TEST(ExactApi, ARegionHoldsOnlyItsOwnBranches) {
    Counters counters({"PAPI_BR_UCN", "conditional-branches", "calls"}, exactly);
    for (int repeat = 0; repeat < 3; ++repeat) {
        counters.reset();
        counters.start();
        jump(500'000);
        counters.stop();
        const Readings readings = counters.read();
        EXPECT_EQ(readings[0].value, 500'000);
        EXPECT_EQ(readings[1].value, 500'000);
        EXPECT_EQ(readings[2].value, 0);
        EXPECT_EQ(readings[0].origin, Origin::exact);
    }
}

TEST(ExactApi, ReadsAndInnerSetsAddNoBranch) {
    Counters outer({"branches"}, exactly);
    Counters inner({"branches"}, exactly);
    outer.start();
    jump(10);
    const Readings early = outer.read();
    inner.start();
    jump(100);
    inner.stop();
    inner.reset();
    const Readings late = outer.read();
    outer.stop();
    EXPECT_EQ(early[0].value, 20);
    EXPECT_EQ(late[0].value, 220);
    EXPECT_EQ(outer.read()[0].value, 220);
}

TEST(ExactApi, TimeUnderTranslationIsPerturbed) {
    const Readings readings = measure({"conditional-branches", "task-clock"}, [] { jump(7); });
    EXPECT_EQ(readings[0].value, 7);
    EXPECT_FALSE(readings[0].perturbed);
    EXPECT_TRUE(readings[1].perturbed);
}

TEST(ExactApi, AnOverflowHandlerSeesEachPeriod) {
    Counters counters({"instructions", "conditional-branches"}, exactly);
    std::vector<std::int64_t> seen;
    seen.reserve(10);
    counters.on_overflow(1, 100, [&](const Overflow& overflow) {
        std::array<std::int64_t, 2> values{};
        if (counters.read(values) == Status::ok) seen.push_back(values.at(overflow.index));
    });
    counters.start();
    jump(350);
    counters.stop();
    EXPECT_THAT(seen, testing::ElementsAre(100, 200, 300));
}

TEST(ExactApi, KernelModeIsRefused) {
    EXPECT_THAT([] { Counters({"instructions:k"}, exactly); },
                test::fails_with(Status::unavailable, "user mode only"));
}

}  // namespace
}  // namespace tallis
