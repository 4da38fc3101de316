// A real PMU driver, through PAPI's calls.
#include <papi.h>

#include <atomic>
#include <thread>
#include <vector>

#include "hardware/counts.hpp"
#include "support/workloads.hpp"

namespace tallis {
namespace {

using namespace test;

struct PapiPmu : testing::Test {
    void SetUp() override {
        SKIP_IF(obstacle_to("perf:::instructions"));
        ASSERT_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
        ASSERT_EQ(PAPI_create_eventset(&set), PAPI_OK);
        ASSERT_EQ(PAPI_assign_eventset_component(set, 0), PAPI_OK);
    }
    void TearDown() override { PAPI_shutdown(); }

    // A set takes an event only once, so each is spelled with one more zero.
    [[nodiscard]] int add_instruction_counters(int count) const {
#if defined(__x86_64__)
        std::string name = "cpu/event=0xc0/";
#else
        std::string name = "cpu/event=0x08/";
#endif
        int result = PAPI_OK;
        for (; count > 0 && result == PAPI_OK; --count, name.insert(name.find('x') + 1, "0"))
            result = PAPI_add_named_event(set, name.c_str());
        return result;
    }

    template <typename Work>
    [[nodiscard]] std::vector<long long> count(Work work) const {
        std::vector<long long> values(static_cast<std::size_t>(PAPI_num_events(set)));
        const int started = PAPI_start(set);
        work();
        const int stopped = PAPI_stop(set, values.data());
        EXPECT_EQ(started, PAPI_OK);
        EXPECT_EQ(stopped, PAPI_OK);
        return values;
    }
    [[nodiscard]] std::vector<long long> count_loop(std::int64_t instructions) const {
        return count([=] { run_instructions(instructions); });
    }
    [[nodiscard]] long long added_by_loop(std::int64_t instructions) const {
        static_cast<void>(count_loop(2));
        return count_loop(2 + instructions)[0] - count_loop(2)[0];
    }

    int set = PAPI_NULL;
};

TEST_F(PapiPmu, CountsAKnownLoopToTheInstructionInUserSpaceAndBySystemCall) {
    ASSERT_EQ(PAPI_add_event(set, PAPI_TOT_INS), PAPI_OK);
    ASSERT_EQ(PAPI_add_event(set, PAPI_TOT_CYC), PAPI_OK);
    EXPECT_THAT(added_by_loop(1000), exactly(1000));
    EXPECT_THAT(added_by_loop(50 * million), exactly(50 * million));
    // A set that may be multiplexed is read by read().
    ASSERT_EQ(PAPI_multiplex_init(), PAPI_OK);
    ASSERT_EQ(PAPI_set_multiplex(set), PAPI_OK);
    EXPECT_THAT(added_by_loop(50 * million), exactly(50 * million));
}

TEST_F(PapiPmu, OneCounterAndAGroupStartTogetherAndHoldStillOnceStopped) {
    for (const int size : {1, 3}) {
        ASSERT_EQ(PAPI_cleanup_eventset(set), PAPI_OK);
        ASSERT_EQ(add_instruction_counters(size), PAPI_OK);
        const std::vector<long long> stopped = count_loop(million);
        EXPECT_THAT(stopped[0], between(million, million + 3000));
        EXPECT_THAT(stopped, testing::Each(exactly(stopped[0])));
        run_instructions(million);
        std::vector<long long> later(stopped.size());
        EXPECT_EQ(PAPI_read(set, later.data()), PAPI_OK);
        EXPECT_EQ(later, stopped);
    }
}

TEST_F(PapiPmu, TwelveEventsConflictUnlessMultiplexedAndAreThenWithinOnePercent) {
    if (!in_emulator()) GTEST_SKIP() << "it needs a PMU with six counters, and a steady clock";
    EXPECT_EQ(PAPI_num_cmp_hwctrs(0), 6);
    EXPECT_EQ(add_instruction_counters(12), PAPI_ECNFLCT);
    EXPECT_EQ(PAPI_num_events(set), 6);

    ASSERT_EQ(PAPI_cleanup_eventset(set), PAPI_OK);
    ASSERT_EQ(PAPI_assign_eventset_component(set, 0), PAPI_OK);
    ASSERT_EQ(PAPI_multiplex_init(), PAPI_OK);
    ASSERT_EQ(PAPI_set_multiplex(set), PAPI_OK);
    ASSERT_EQ(add_instruction_counters(12), PAPI_OK);
    EXPECT_THAT(count_loop(600 * million), testing::Each(between(594 * million, 606 * million)));
}

TEST_F(PapiPmu, OverflowComesOnceAPeriodInTheRunningCode) {
    constexpr int period = 5 * million;
    static std::atomic<int> in_loop;
    in_loop = 0;
    const auto handler = [](int /*set*/, void* address, long long vector, void* /*context*/) {
        if (vector == 1 && is_in_loop(address)) ++in_loop;
    };
    ASSERT_EQ(PAPI_add_event(set, PAPI_TOT_CYC), PAPI_OK);
    ASSERT_EQ(PAPI_overflow(set, PAPI_TOT_CYC, period, 0, handler), PAPI_OK);
    const long long periods = count_loop(101 * million)[0] / period;
    EXPECT_THAT(in_loop.load(), between(std::max(periods - 1, 1LL), periods));
}

TEST_F(PapiPmu, AttachesToAnotherProcess) {
    const Worker worker{[] { run_instructions(10 * million); }};
    ASSERT_EQ(PAPI_attach(set, static_cast<unsigned long>(worker.id())), PAPI_OK);
    ASSERT_EQ(PAPI_add_event(set, PAPI_TOT_INS), PAPI_OK);
    const auto values = count([&] {
        run_instructions(40 * million);
        worker.run_to_end();
    });
    EXPECT_THAT(values[0], a_little_over(10 * million));
}

TEST_F(PapiPmu, ThreadsAndChildrenInherit) {
    PAPI_option_t option{};
    option.inherit = {set, PAPI_INHERIT_ALL};
    ASSERT_EQ(PAPI_set_opt(PAPI_INHERIT, &option), PAPI_OK);
    ASSERT_EQ(PAPI_add_event(set, PAPI_TOT_INS), PAPI_OK);
    const auto values = count([] {
        work_here_and_in_a_thread();
        Worker{[] { run_instructions(40 * million); }}.run_to_end();
    });
    EXPECT_THAT(values[0], a_little_over(70 * million));
}

TEST_F(PapiPmu, ACpuCountsEveryProcessOnIt) {
    if (!in_emulator()) GTEST_SKIP() << "it needs a machine with one CPU and nothing else to do";
    const Worker worker{work_here_and_in_a_thread};
    PAPI_option_t option{};
    option.cpu = {set, 0};
    ASSERT_EQ(PAPI_set_opt(PAPI_CPU_ATTACH, &option), PAPI_OK);
    ASSERT_EQ(PAPI_add_event(set, PAPI_TOT_INS), PAPI_OK);
    const auto values = count([&] {
        run_instructions(40 * million);
        worker.run_to_end();
    });
    EXPECT_THAT(values[0], a_little_over(70 * million));
}

}  // namespace
}  // namespace tallis
