// Counters that are wrong must fail. tests/emulated runs the command on a PMU, sound and unsound.
#include <gtest/gtest.h>

#include <csignal>

#include "core/fake_source.hpp"
#include "validate/trial.hpp"
#include "validate/validation.hpp"

namespace tallis::validate {
namespace {

struct FakePmu : testing::Test {
    std::vector<Check> checks_of(const std::string& event) const {
        return validate(catalogue, {.ways = {Way::hardware}, .events = {event}, .runs = 2});
    }

    test::FakeSource source{"fake", Method::hardware, {"loads", "bus-cycles"}};
    core::Catalogue catalogue{{&source}};
};

TEST_F(FakePmu, ADeadCounterFails) {
    const Check check = checks_of("loads").at(0);
    EXPECT_EQ(check.verdict, Verdict::fail);
    ASSERT_EQ(check.runs.size(), 2);
    EXPECT_EQ(check.runs[0].expected, 6'000'000);
    EXPECT_EQ(check.runs[0].count, 0);
}

TEST_F(FakePmu, ACounterThatCannotStartFailsWithItsCause) {
    source.fails_to_start = true;
    const Check check = checks_of("loads").at(0);
    EXPECT_EQ(check.verdict, Verdict::fail);
    EXPECT_NE(check.reason.find("it broke"), std::string::npos);
}

TEST_F(FakePmu, WhatCannotBeCheckedIsASkip) {
    EXPECT_EQ(checks_of("bus-cycles").at(0).verdict, Verdict::skip);
    source.refusal = {Status::forbidden, "not for you", "ask"};
    const Check check = checks_of("loads").at(0);
    EXPECT_EQ(check.verdict, Verdict::skip);
    EXPECT_EQ(check.reason, "not for you. Fix: ask.");
}

TEST_F(FakePmu, AKernelThatDiesIsAnError) {
    const Kernel fatal{.routine = [](std::uint64_t, Cursor*) { raise(SIGKILL); }};
    EXPECT_THROW(run_trial(fatal, {}, catalogue, {}), Error);
}

TEST(Bands, AreThoseOfTheManual) {
    const auto band = [](std::int64_t count, Nature nature, Way way, Layout layout = {}) {
        const Band found = band_for({"", count, nature}, {.layout = layout}, way);
        return std::pair<long, long>{found.least, found.most};
    };
    using enum Nature;
    EXPECT_EQ(band(1000, caches, Way::exact), std::pair(1000L, 1000L));
    EXPECT_EQ(band(0, architecture, Way::exact), std::pair(0L, 0L));
    EXPECT_EQ(band(1000, architecture, Way::hardware), std::pair(990L, 1010L));
    EXPECT_EQ(band(1000, prediction, Way::hardware), std::pair(950L, 1050L));
    EXPECT_EQ(band(1000, caches, Way::hardware), std::pair(750L, 2500L));
    EXPECT_EQ(band(1000, caches, Way::modelled), std::pair(990L, 1010L));
    EXPECT_EQ(band(0, caches, Way::hardware).second, 1000);
    EXPECT_EQ(band(0, caches, Way::hardware, Layout::ring).second, 50'000);
    EXPECT_TRUE(band_for_clock(1000, 3000).holds(2000));
    EXPECT_FALSE(band_for_clock(1000, 3000).holds(980));
    EXPECT_FALSE(band_for_clock(1000, 3000).holds(3040));
}

}  // namespace
}  // namespace tallis::validate
