// Attaching, domains and overflow on the events that the kernel counts without a PMU.
#include <atomic>
#include <csignal>
#include <thread>

#include "hardware/needs.hpp"
#include "support/matchers.hpp"
#include "support/restrictions.hpp"
#include "support/workloads.hpp"

namespace tallis {
namespace {

using namespace test;

struct KernelEvents : testing::Test {
    void SetUp() override { SKIP_IF(obstacle_to("perf:::page-faults")); }
};

std::int64_t rounds_in(Counters& counters) {
    return counters.read()[0].value / pages;
}

void fault_here_and_in_a_thread() {
    fault_pages();
    std::thread{fault_pages}.join();
}

TEST_F(KernelEvents, AnAttachedProcessIsCountedWithAllItStartsAndWithoutTheCaller) {
    const Worker worker{fault_here_and_in_a_thread};
    Counters counters({"page-faults"}, {.attach = Process{worker.id()}});
    counters.start();
    fault_pages();
    worker.run_to_end();
    counters.stop();
    EXPECT_EQ(rounds_in(counters), 2);
}

TEST_F(KernelEvents, AnAttachedThreadIsCountedAloneUnlessTheScopeIsWider) {
    const Worker worker{fault_here_and_in_a_thread};
    Counters alone({"page-faults"}, {.attach = Thread{worker.id()}});
    Counters wider({"page-faults"}, {.scope = Scope::descendants, .attach = Thread{worker.id()}});
    alone.start();
    wider.start();
    worker.run_to_end();
    EXPECT_EQ(rounds_in(alone), 1);
    EXPECT_EQ(rounds_in(wider), 2);
}

TEST_F(KernelEvents, WhatCannotBeAttachedSaysWhy) {
    const auto attaching = [](const char* event, const Attachment& to) {
        return [=] { Counters({event}, {.attach = to}); };
    };
    EXPECT_THAT(attaching("page-faults", Process{0}), fails_with(Status::invalid, "no process 0"));
    EXPECT_THAT(attaching("page-faults", Thread{1 << 30}),
                fails_with(Status::invalid, "no thread"));
    EXPECT_THAT(attaching("page-faults", Cpu{60000}), fails_with(Status::invalid, "not online"));
    EXPECT_THAT(attaching("page-faults", Cgroup{"no/such"}),
                fails_with(Status::invalid, "no cgroup"));
    EXPECT_THAT(attaching("exact:::calls", Process{getpid()}),
                fails_with(Status::unavailable, "cannot count another"));
    EXPECT_THAT(attaching("user_time", Process{getpid()}),
                fails_with(Status::unavailable, "only for the caller"));
}

TEST_F(KernelEvents, AForkedChildCanStopAttachedSwitches) {
    GTEST_FLAG_SET(death_test_style, "fast");
    Counters counters({"usage:::context-switches"}, {.attach = Process{getpid()}});
    counters.start();
    EXPECT_EXIT((counters.stop(), _exit(0)), testing::ExitedWithCode(0), "");
}

TEST_F(KernelEvents, DomainsSplitFaultsAndLeaveClocksAlone) {
    SKIP_IF(obstacle_to("perf:::page-faults:k"));
    Counters user({"page-faults"});
    Counters kernel({"page-faults", "page-faults:u", "task-clock"}, {.domain = Domain::kernel});
    Counters both({"page-faults"}, {.domain = Domain::both});
    for (Counters* counters : {&user, &kernel, &both}) counters->start();
    fault_pages();
    fault_pages();
    fault_pages_in_kernel();
    EXPECT_EQ(rounds_in(user), 2);
    EXPECT_EQ(rounds_in(kernel), 1);
    EXPECT_EQ(rounds_in(both), 3);
    EXPECT_EQ(kernel.read()[1].value / pages, 2);
}

TEST_F(KernelEvents, SwitchesAreRightWithoutPrivilege) {
    in_child([] {
        become_unprivileged();
        const auto readings = measure({"context-switches"}, [] {
            for (int round = 0; round < 20; ++round) usleep(2000);
        });
        EXPECT_GE(readings[0].value, 20);
    });
}

TEST_F(KernelEvents, ABreakpointCountsEveryWrite) {
    static volatile std::int64_t watched = 0;
    const std::string event =
        "mem:" + std::to_string(reinterpret_cast<std::uintptr_t>(&watched)) + "/8:w";
    SKIP_IF(obstacle_to(event));
    const auto readings = measure({event + ",page-faults"}, [] {
        for (int round = 0; round < 1234; ++round) watched = round;
    });
    EXPECT_EQ(readings[0].value, 1234);
}

TEST_F(KernelEvents, OverflowCallsOnceForEachPeriodInTheStartingThread) {
    constexpr int period = 100;
    Counters counters{"task-clock", "page-faults"};
    std::atomic<int> calls = 0;
    std::atomic<int> strays = 0;
    std::atomic<pid_t> starter = 0;
    counters.on_overflow(1, period, [&](const Overflow& overflow) {
        std::array<std::int64_t, 2> values{};
        ++calls;
        if (overflow.index != 1 || overflow.address == nullptr || gettid() != starter ||
            counters.read(values) != Status::ok || values[1] < period * calls)
            ++strays;
    });
    std::thread{[&] {
        starter = gettid();
        counters.start();
        fault_pages();
        counters.stop();
        fault_pages();
    }}.join();
    EXPECT_EQ(calls, counters.read()[1].value / period);
    EXPECT_GE(calls, pages / period);
    EXPECT_EQ(strays, 0);
}

TEST_F(KernelEvents, OverflowsThatComeWhileSignalsAreBlockedAreAllDelivered) {
    Counters counters{"page-faults"};
    std::atomic<int> calls = 0;
    counters.on_overflow(0, 10, [&](const Overflow&) { ++calls; });
    sigset_t all{};
    sigset_t before{};
    sigfillset(&all);
    counters.start();
    pthread_sigmask(SIG_BLOCK, &all, &before);
    fault_pages();
    const int while_blocked = calls;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    counters.stop();
    EXPECT_LT(while_blocked, 10);
    EXPECT_NEAR(calls, static_cast<double>(counters.read()[0].value) / 10, 2);
}

#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
TEST_F(KernelEvents, ExactEventsShareNoSetWithASignalAndSeeOnlyItsReturnFromAnother) {
    SKIP_IF(obstacle_to("exact:::instructions"));
    Counters exact{"exact:::instructions", "page-faults"};
    EXPECT_THAT([&] { exact.on_overflow(1, 100, [](const Overflow&) {}); },
                fails_with(Status::conflict, "by a signal"));
    const auto instructions = [&] {
        exact.reset();
        exact.start();
        fault_pages();
        exact.stop();
        return exact.read()[0].value;
    };
    instructions();
    const std::int64_t alone = instructions();
    Counters sampler{"page-faults"};
    std::atomic<int> calls = 0;
    sampler.on_overflow(0, 100, [&](const Overflow&) { ++calls; });
    sampler.start();
    const std::int64_t sampled = instructions();
    sampler.stop();
    EXPECT_GE(calls, pages / 100);
    EXPECT_LE(sampled - alone, 2 * calls);
}
#endif

TEST_F(KernelEvents, AClockSamplesTheRunningCode) {
    Counters counters{"cpu-clock"};
    std::atomic<int> in_loop = 0;
    counters.on_overflow(0, 1'000'000, [&](const Overflow& overflow) {
        if (is_in_loop(overflow.address)) ++in_loop;
    });
    counters.start();
    for (int round = 0; round < 2000 && in_loop < 5; ++round) run_instructions(2'000'000);
    counters.stop();
    EXPECT_GE(in_loop, 5);
}

TEST_F(KernelEvents, OverflowNeedsTheCallingThreadAndAFreeSignal) {
    Counters wide({"page-faults"}, {.scope = Scope::process});
    EXPECT_THAT([&] { wide.on_overflow(0, 10, [](const Overflow&) {}); },
                fails_with(Status::unavailable, "only the calling thread"));
    in_child([] {
        std::signal(SIGSTKFLT, [](int) {});
        Counters counters{"page-faults"};
        counters.on_overflow(0, 10, [](const Overflow&) {});
        EXPECT_EQ(tallis_start(counters.handle()), TALLIS_CONFLICT);
    });
}

}  // namespace
}  // namespace tallis
