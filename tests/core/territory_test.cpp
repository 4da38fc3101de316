// The claims that keep the two methods out of one thread.
#include "core/territory.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

namespace tallis::core {
namespace {

TEST(Territory, IsFreeOnlyOnceEveryClaimIsReleased) {
    for (int round = 0; round < 3; ++round) {
        std::vector<Territory> claims(3, Territory{Scope::thread});
        Territory rival{Scope::process};
        const std::uint64_t begun = rival.translations_begun();
        for (Territory& claim : claims) ASSERT_TRUE(claim.claim(Method::exact));
        EXPECT_EQ(rival.translations_begun(), begun + claims.size());
        for (const Territory& claim : claims) {
            EXPECT_FALSE(rival.claim(Method::hardware));
            std::thread{[&] { claim.release(Method::exact); }}.join();
        }
        ASSERT_TRUE(rival.claim(Method::hardware));
        rival.release(Method::hardware);
    }
}

TEST(Territory, RivalsThatRaceNeverBothWin) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point end = Clock::now() + std::chrono::milliseconds{300};
    std::atomic<int> holders = 0;
    std::atomic<int> overlaps = 0;
    const auto compete = [&](Scope scope, Method method) {
        while (Clock::now() < end) {
            Territory territory{scope};
            if (!territory.claim(method)) continue;
            ++holders;
            for (int look = 0; look < 100; ++look)
                if (holders > 1) ++overlaps;
            --holders;
            territory.release(method);
        }
    };
    std::thread other{compete, Scope::thread, Method::exact};
    compete(Scope::process, Method::hardware);
    other.join();
    EXPECT_EQ(overlaps, 0);
}

}  // namespace
}  // namespace tallis::core
