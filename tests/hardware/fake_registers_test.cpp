// x86's rdpmc arithmetic, group reads, rings and MSRs, on made-up pages, registers and devices.
#include <gmock/gmock.h>

#include "hardware/scratch_tree.hpp"
#include "pmc/patterns.hpp"
#include "pmc/read.hpp"
#include "sources/perf/group.hpp"
#include "sources/perf/overflow.hpp"
#include "sources/perf/user_read.hpp"

namespace tallis::sources::perf {
namespace {

struct FakePage : testing::Test {
    FakePage() {
        page.cap_user_rdpmc = 1;
        page.index = 3;
        page.pmc_width = 48;
    }
    template <typename Register>
    std::optional<std::uint64_t> read(Register fake) {
        std::uint64_t count = 0;
        return read_from_page(page, count, fake) ? std::optional{count} : std::nullopt;
    }

    perf_event_mmap_page page{};
};

TEST_F(FakePage, ACounterIsNegativeUntilItWraps) {
    page.offset = 0x7fff'ffff'ffff + 500;
    EXPECT_EQ(read([](std::uint32_t) { return 0x8000'0000'0001U; }), 500);
    EXPECT_EQ(read([](std::uint32_t) { return 0xffff'ffff'ffffU; }), 0x7fff'ffff'fffe + 500);
    EXPECT_EQ(read([](std::uint32_t) { return 4U; }), 0x8000'0000'0003 + 500);
}

TEST_F(FakePage, AFixedCounterKeepsItsFlag) {
    page.index = (1U << 30U) + 2;
    EXPECT_EQ(read([](std::uint32_t number) { return number; }), 0x4000'0001);
}

#if defined(__x86_64__)
TEST_F(FakePage, TopDownSharesAreNotTakenForACount) {
    page.index = (1U << 29U) + 1;
    EXPECT_FALSE(read([](std::uint32_t) { return 0x4020'1f80U; }));
}
#endif

TEST_F(FakePage, ARegisterIsNeverTouchedWithoutBothAnIndexAndPermission) {
    const auto faults = [](std::uint32_t) {
        ADD_FAILURE();
        return 0U;
    };
    page.index = 0;
    EXPECT_FALSE(read(faults));
    page.index = 1;
    page.cap_user_rdpmc = 0;
    EXPECT_FALSE(read(faults));
}

TEST_F(FakePage, AReadThatThePreemptedThreadBeganIsDoneAgain) {
    const auto preempted_once = [&](std::uint32_t number) {
        if (number != 2) return 7U;
        page.lock += 2;
        page.index = 1;
        page.offset = 1000;
        return 999'999U;
    };
    EXPECT_EQ(read(preempted_once), 1007);
}

TEST(FakeGroups, AThreadThatMovesBetweenTypesOfCoreHasOneTotalThatIsNotScaled) {
    const GroupPlan big{.timing = Timing::both, .members{{0}}};
    const GroupPlan small{.timing = Timing::running_only, .members{{0}}};
    std::array<core::Sample, 1> total{};
    add_group_reading(big, std::array<std::uint64_t, 4>{1, 1000, 300, 5000}.data(), total);
    add_group_reading(small, std::array<std::uint64_t, 4>{1, 1000, 700, 2000}.data(), total);
    EXPECT_EQ(total[0].count, 7000);
    EXPECT_EQ(total[0].enabled_ns, 1000);
    EXPECT_EQ(total[0].running_ns, 1000);
}

TEST(FakeGroups, EnergyIsScaledToItsUnit) {
    const GroupPlan power{.kind = Kind::machine, .members{{.scale = 1e6 / 0x1p32}}};
    std::array<core::Sample, 1> total{};
    add_group_reading(power, std::array<std::uint64_t, 4>{1, 9, 9, std::uint64_t{3} << 32U}.data(),
                      total);
    EXPECT_EQ(total[0].count, 3'000'000);
}

TEST(FakeRing, LostRecordsStillCountAndThrottlingIsSeenAcrossTheWrap) {
    struct {
        perf_event_mmap_page page{};
        std::array<std::uint64_t, 8> words{};
    } ring;
    const auto header = [](std::uint64_t type, std::uint64_t size) { return type | size << 48U; };
    ring.words = {40,
                  header(PERF_RECORD_THROTTLE, 32),
                  0,
                  0,
                  0,
                  header(PERF_RECORD_SAMPLE, 8),
                  header(PERF_RECORD_LOST, 24),
                  0};
    ring.page.data_offset = sizeof ring.page;
    ring.page.data_size = sizeof ring.words;
    ring.page.data_tail = 40;
    ring.page.data_head = 104;
    const Overflows overflows = take_overflows(ring.page);
    EXPECT_EQ(overflows.count, 41);
    EXPECT_TRUE(overflows.throttled);
    EXPECT_EQ(take_overflows(ring.page).count, 0);
}

pmc::Report test_fake_counter(std::uint64_t stuck_at_zero, std::uint64_t longest_period) {
    pmc::Report report;
    pmc::test_counter(report, 48, [=](std::uint64_t period) {
        period = std::min(period, longest_period);
        return pmc::RegisterState{0, (0 - period) & 0xffff'ffff'ffff & ~stuck_at_zero, 48, period};
    });
    return report;
}

TEST(FakeCounter, AStuckBitFailsAndAKernelsLimitDoesNot) {
    EXPECT_FALSE(test_fake_counter(0, UINT64_MAX).failed);
    for (unsigned bit = 0; bit < 48; ++bit)
        EXPECT_TRUE(test_fake_counter(std::uint64_t{1} << bit, UINT64_MAX).failed) << bit;
    const pmc::Report limited = test_fake_counter(0, INT32_MAX);
    EXPECT_FALSE(limited.failed);
    EXPECT_THAT(limited.items,
                testing::Contains(testing::Field(&pmc::Item::note,
                                                 testing::HasSubstr("loaded 0x0000ffff80000001"))));
}

TEST(FakeMsrDevice, EachCounterAndControlWordIsReadAtItsAddress) {
    const test::ScratchTree tree;
    std::string registers(0x300, '\0');
    registers[0xc2] = 0x21;
    registers[0xc3] = 0x43;
    registers.replace(0x187, 3, std::string{"\xc0\0\x53", 3});
    tree.write("3/msr_safe", registers);
    pmc::Report report;
    const pmc::CounterBank intel{.general = 4, .fixed = 3};
    pmc::read_bank(report, intel, pmc::ModelRegisters{3, tree.root()}, 1);
    pmc::read_bank(report, intel, pmc::ModelRegisters{3, tree.root()}, 4);
    ASSERT_EQ(report.items.size(), 4);
    EXPECT_EQ(report.items[0].number, 0x4321);
    EXPECT_EQ(report.items[1].number, 0x5300c0);
    EXPECT_EQ(report.items[2].subject, "fixed counter 0");
    EXPECT_FALSE(report.items[2].known);
    EXPECT_EQ((pmc::CounterBank{.amd = true, .general = 6}.counters()[5].value), 0xc001'020b);
}

}  // namespace
}  // namespace tallis::sources::perf
