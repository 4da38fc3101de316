// A real PMU driver, through the C++ interface.
#include <sched.h>

#include <atomic>
#include <cinttypes>
#include <filesystem>
#include <fstream>
#include <thread>

#include "hardware/counts.hpp"
#include "support/matchers.hpp"
#include "support/restrictions.hpp"
#include "support/workloads.hpp"

namespace tallis {
namespace {

using namespace test;
using testing::HasSubstr;

struct Pmu : testing::Test {
    void SetUp() override { SKIP_IF(obstacle_to("perf:::instructions")); }
};

std::vector<std::int64_t> count_loop(Counters& counters, std::int64_t instructions) {
    std::vector<std::int64_t> values(counters.size());
    counters.reset();
    counters.start();
    run_instructions(instructions);
    counters.stop();
    EXPECT_EQ(counters.read(values), Status::ok) << counters.error();
    return values;
}

// What a loop adds to a region that is otherwise the same.
std::vector<std::int64_t> added_by_loop(Counters& counters, std::int64_t instructions) {
    count_loop(counters, 2);
    const std::vector<std::int64_t> without = count_loop(counters, 2);
    std::vector<std::int64_t> with = count_loop(counters, 2 + instructions);
    for (std::size_t index = 0; index < with.size(); ++index) with[index] -= without[index];
    return with;
}

// Events of one name share a counter, unless they are in different braces or spelled differently.
std::vector<std::string> separate_counters(std::size_t count) {
    return std::vector<std::string>(count, "{perf:::instructions}");
}

TEST_F(Pmu, CountsAKnownLoopToTheInstruction) {
    Counters counters{"instructions", "PAPI_TOT_INS", "cycles"};
    EXPECT_EQ(counters.method(), Method::hardware);
    for (const std::int64_t length : {std::int64_t{2}, std::int64_t{1000}, million, 50 * million}) {
        const auto added = added_by_loop(counters, length);
        EXPECT_THAT(added[0], exactly(length));
        EXPECT_EQ(added[1], added[0]);
        if (in_emulator()) {
            EXPECT_EQ(added[2], 2 * length);
        }
    }
    EXPECT_EQ(counters.read()[0].origin, Origin::measured);
    std::printf("start and stop add %" PRId64 " instructions\n", count_loop(counters, 2)[0] - 2);
}

TEST_F(Pmu, UserSpaceReadsAgreeWithSystemCalls) {
    Counters in_user_space{"instructions"};
    Counters by_system_call({"instructions"}, {.multiplex = true});
    EXPECT_THAT(added_by_loop(in_user_space, million)[0],
                exactly(added_by_loop(by_system_call, million)[0]));
}

TEST_F(Pmu, AReadEntersTheKernelOnlyFromAnotherThread) {
    SKIP_IF(obstacle_to("perf:::instructions:k"));
    if (!in_emulator()) GTEST_SKIP() << "only there are user-space reads known to be allowed";
    Counters counters{"instructions", "cycles"};
    std::array<std::int64_t, 2> values{};
    const auto least_in_kernel = [&] {
        Counters kernel{"instructions:k"};
        std::int64_t least = million;
        for (int attempt = 0; attempt < 5; ++attempt) {
            kernel.reset();
            kernel.start();
            EXPECT_EQ(counters.read(values), Status::ok);
            kernel.stop();
            least = std::min(least, kernel.read()[0].value);
        }
        return least;
    };
    counters.start();
    run_instructions(million);
    EXPECT_EQ(least_in_kernel(), 0);
    const std::int64_t seen_here = values[0];
    std::thread{[&] { EXPECT_GT(least_in_kernel(), 100); }}.join();
    EXPECT_THAT(values[0], a_little_over(seen_here));
}

TEST_F(Pmu, ABareReadFollowsWritesResetsAndEarlierPeriods) {
    Counters counters{"cycles", "instructions"};
    std::array<std::int64_t, 2> values{};
    const auto instructions = [&] {
        EXPECT_EQ(counters.read(values), Status::ok);
        return values[1];
    };
    count_loop(counters, million);
    run_instructions(million);
    counters.start();
    run_instructions(2 * million);
    EXPECT_THAT(instructions(), a_little_over(3 * million));
    EXPECT_EQ(counters.write(std::array{-million, 50 * million}), Status::ok);
    run_instructions(million);
    EXPECT_THAT(instructions(), a_little_over(51 * million));
    EXPECT_THAT(counters.read()[1].value, a_little_over(values[1]));
    counters.reset();
    EXPECT_THAT(instructions(), a_little_over(0));
    EXPECT_EQ(counters.read(std::span{values}.first(1)), Status::invalid);
    in_child([&] { EXPECT_EQ(counters.read(values), Status::incomplete); });
}

TEST_F(Pmu, OneCounterAndAGroupStartTogetherAndHoldStillOnceStopped) {
    for (const std::size_t size : {1U, 3U}) {
        Counters counters{separate_counters(size)};
        run_instructions(million);
        for (const Reading& reading : counters.read()) EXPECT_EQ(reading.value, 0);
        const auto stopped = count_loop(counters, million);
        EXPECT_THAT(stopped[0], between(million, million + 3000));
        EXPECT_THAT(stopped, testing::Each(exactly(stopped[0])));
        run_instructions(million);
        std::vector<std::int64_t> later(size);
        EXPECT_EQ(counters.read(later), Status::ok);
        EXPECT_EQ(later, stopped);
    }
}

TEST_F(Pmu, TwelveMultiplexedEventsAreScaledToWithinOnePercent) {
    constexpr std::int64_t length = 600 * million;
    Counters counters(separate_counters(12), {.multiplex = true});
    count_loop(counters, length);
    double worst = 0;
    for (const Reading& reading : counters.read()) {
        worst = std::max(worst, std::abs(static_cast<double>(reading.value) / length - 1));
        EXPECT_EQ(reading.origin, Origin::scaled);
        EXPECT_GT(reading.coverage, 0.1);
        EXPECT_LT(reading.coverage, 0.99);
    }
    std::printf("the worst of 12 multiplexed counts is off by %.3f%%\n", 100 * worst);
    // Silicon changes its clock and shares its core, which extrapolation cannot know.
    EXPECT_LT(worst, in_emulator() ? 0.01 : 0.1);
}

TEST_F(Pmu, WithoutMultiplexingWhatDoesNotFitIsRefusedAndNeverZero) {
    const std::size_t general = tallis_hardware_counters();
    EXPECT_THAT([&] { Counters{separate_counters(general + 4)}; },
                fails_with(Status::conflict, "do not fit"));
    if (!in_emulator()) return;
    EXPECT_EQ(general, 6);
    EXPECT_THAT([] { Counters{separate_counters(7)}; }, fails_with(Status::conflict, "do not fit"));
    Counters first{separate_counters(4)};
    Counters second{separate_counters(4)};
    first.start();
    second.start();
    run_instructions(million);
    second.stop();
    first.stop();
    EXPECT_THAT(first.read()[3].value, a_little_over(million));
    EXPECT_THAT(second.read().partial()[0].missed, HasSubstr("too few counters"));
    EXPECT_THAT(added_by_loop(second, million), testing::Each(million));
}

TEST_F(Pmu, OverflowComesOnceAPeriodInTheRunningCodeAndIsNotCounted) {
    constexpr std::int64_t length = 100 * million;
    constexpr std::int64_t period = 5 * million;
    Counters counters{"cycles", "instructions"};
    std::atomic<int> calls = 0;
    std::atomic<int> in_loop = 0;
    counters.on_overflow(0, period, [&](const Overflow& overflow) {
        ++calls;
        if (is_in_loop(overflow.address)) ++in_loop;
        run_instructions(million);
    });
    const auto values = count_loop(counters, length);
    EXPECT_THAT(calls.load(), testing::AllOf(testing::Gt(0), testing::Ge(values[0] / period - 1),
                                             testing::Le(values[0] / period)));
    EXPECT_GE(in_loop, calls - 1);
    EXPECT_THAT(values[1], a_little_over(length));
}

TEST_F(Pmu, OverflowOnInstructionsLosesNoPeriod) {
    Counters counters{"instructions"};
    std::atomic<int> calls = 0;
    counters.on_overflow(0, 10 * million, [&](const Overflow&) { ++calls; });
    count_loop(counters, 105 * million);
    EXPECT_EQ(calls, 10);
}

TEST_F(Pmu, DomainsSplitUserFromKernel) {
    SKIP_IF(obstacle_to("perf:::instructions:k"));
    Counters counters({"instructions:u", "instructions:k", "instructions"},
                      {.domain = Domain::both});
    counters.start();
    run_instructions(million);
    fault_pages();
    counters.stop();
    const Readings readings = counters.read();
    EXPECT_THAT(readings[0].value, a_little_over(million));
    EXPECT_GT(readings[1].value, 200 * pages);
    const std::int64_t sum = readings[0].value + readings[1].value;
    EXPECT_THAT(readings[2].value, between(sum - sum / 100, sum + sum / 100));
}

TEST_F(Pmu, AttachesToAThreadAndToAProcess) {
    const Worker worker{work_here_and_in_a_thread};
    Counters thread({"instructions"}, {.attach = Thread{worker.id()}});
    Counters process({"instructions"}, {.attach = Process{worker.id()}});
    thread.start();
    process.start();
    run_instructions(40 * million);
    worker.run_to_end();
    EXPECT_THAT(thread.read()[0].value, a_little_over(10 * million));
    EXPECT_THAT(process.read()[0].value, a_little_over(30 * million));
}

TEST_F(Pmu, ThreadsAndChildrenInheritOnlyInAWiderScope) {
    Counters alone{"instructions"};
    Counters wider({"instructions"}, {.scope = Scope::descendants});
    alone.start();
    wider.start();
    work_here_and_in_a_thread();
    Worker{[] { run_instructions(40 * million); }}.run_to_end();
    wider.stop();
    alone.stop();
    EXPECT_THAT(alone.read()[0].value, a_little_over(10 * million));
    EXPECT_THAT(wider.read()[0].value, a_little_over(70 * million));
}

TEST_F(Pmu, AForkedChildNeitherCrashesNorStopsItsParentsCounters) {
    Counters counters{"instructions"};
    counters.start();
    in_child([&] {
        EXPECT_FALSE(counters.read().complete());
        counters.stop();
        EXPECT_THAT(added_by_loop(counters, million)[0], exactly(million));
    });
    run_instructions(10 * million);
    counters.stop();
    EXPECT_THAT(counters.read()[0].value, a_little_over(10 * million));
}

TEST_F(Pmu, ACpuCountsEveryProcessOnIt) {
    SKIP_IF(obstacle_to_whole_cpus());
    const int cpu = sched_getcpu();
    cpu_set_t only{};
    CPU_SET(static_cast<std::size_t>(cpu), &only);
    in_child([&] {
        ASSERT_EQ(sched_setaffinity(0, sizeof only, &only), 0);
        const Worker worker{work_here_and_in_a_thread};
        Counters one({"instructions"}, {.attach = Cpu{cpu}});
        Counters all({"instructions"}, {.attach = Cpu{}});
        one.start();
        all.start();
        run_instructions(40 * million);
        worker.run_to_end();
        for (Counters* counters : {&one, &all}) {
            EXPECT_THAT(counters->read()[0].value, in_emulator()
                                                       ? a_little_over(70 * million)
                                                       : between(70 * million, INT64_MAX));
        }
    });
}

TEST_F(Pmu, ACgroupCountsOnlyItsOwnProcesses) {
    if (!in_emulator())
        GTEST_SKIP() << "it makes a cgroup, so it runs only in the emulated machine";
    std::filesystem::create_directory("/sys/fs/cgroup/counted");
    const Worker worker{work_here_and_in_a_thread};
    std::ofstream{"/sys/fs/cgroup/counted/cgroup.procs"} << worker.id();
    Counters counters({"instructions"}, {.attach = Cgroup{"counted"}});
    counters.start();
    run_instructions(40 * million);
    worker.run_to_end();
    counters.stop();
    EXPECT_THAT(counters.read()[0].value, a_little_over(30 * million));
    EXPECT_THAT([] { Counters({"instructions"}, {.attach = Cgroup{"/tmp"}}); },
                fails_with(Status::invalid, "no cgroup"));
}

TEST_F(Pmu, AnUnprivilegedUserCountsUserModeAndIsToldWhyNotMore) {
    if (!in_emulator()) GTEST_SKIP() << "it needs kernel.perf_event_paranoid at 2";
    in_child([] {
        become_unprivileged();
        Counters counters{"instructions"};
        EXPECT_EQ(added_by_loop(counters, million)[0], million);
        EXPECT_THAT(obstacle_to("instructions:k"), HasSubstr("perf_event_paranoid=1"));
        EXPECT_THAT(obstacle_to("instructions", {.attach = Cpu{0}}),
                    HasSubstr("perf_event_paranoid=0"));
        EXPECT_THAT(obstacle_to("instructions", {.attach = Process{1}}),
                    HasSubstr("may not watch"));
        EXPECT_THAT(obstacle_to("sched:sched_switch"), HasSubstr("may not"));
    });
}

TEST_F(Pmu, EverySpellingReachesTheCounterAndAnAbsentEventIsRefused) {
    if (!in_emulator()) GTEST_SKIP() << "the names are those of the emulated processor";
    for (const char* name :
         {"r08", "r0008:u", "inst_retired", "cpu/event=0x8/u", "cpu/inst_retired/",
          "arm_n1::INST_RETIRED", "INST_RETIRED:u=1", "perf::INSTRUCTIONS"}) {
        Counters counters{name};
        EXPECT_EQ(added_by_loop(counters, million)[0], million) << name;
    }
    // The driver would open these, and they would stay at 0.
    for (const char* name :
         {"r03", "cpu/event=0x21/", "arm_n1::L1D_CACHE", "PAPI_L1_DCM", "branches"})
        EXPECT_THAT(obstacle_to(name), HasSubstr("does not implement")) << name;
}

}  // namespace
}  // namespace tallis
