// The public interfaces of the real library, on events that the kernel counts.
#include <gtest/gtest.h>
#include <tallis/tallis.hpp>

#include <filesystem>
#include <latch>
#include <set>
#include <thread>

#include "allocation_count.hpp"
#include "support/matchers.hpp"
#include "support/restrictions.hpp"
#include "support/workloads.hpp"

namespace tallis {
namespace {

using test::fails_with;
using test::fault_pages;
using test::in_child;
using test::pages;
using testing::HasSubstr;

// Stacks, code and ASan's shadow memory fault too, but far less than one more round would.
int rounds_in(Counters& counters) {
    return static_cast<int>(counters.read()[0].value / pages);
}

void sleep_often() {
    for (int round = 0; round < 20; ++round) usleep(1000);
}

using Set = std::unique_ptr<tallis_set, decltype(&tallis_destroy)>;

Set make_set() {
    return {tallis_create(), tallis_destroy};
}

std::string refusal_of(const char* event) {
    tallis_event_info info{};
    const Set set = make_set();
    return tallis_describe(set.get(), event, &info) == TALLIS_OK ? info.refusal : "unknown";
}

struct PerfEvents : testing::Test {
    void SetUp() override {
        const std::string refusal = refusal_of("perf:::page-faults");
        if (!refusal.empty()) GTEST_SKIP() << refusal;
    }
};

TEST(Api, CountsOnlyWhileStarted) {
    Counters counters{"page-faults", "task-clock", "duration_time"};
    fault_pages();
    for (const Reading& reading : counters.read()) EXPECT_EQ(reading.value, 0);
    counters.start();
    fault_pages();
    counters.stop();
    const Readings stopped = counters.read();
    fault_pages();
    for (const Reading& reading : counters.read()) {
        EXPECT_GT(reading.value, 0) << reading.name;
        EXPECT_EQ(reading.value, stopped[reading.name].value);
        EXPECT_EQ(reading.origin, Origin::measured);
    }
    EXPECT_EQ(rounds_in(counters), 1);
    counters.start();
    fault_pages();
    EXPECT_EQ(rounds_in(counters), 2);
    counters.reset();
    EXPECT_EQ(rounds_in(counters), 0);
}

TEST(Api, SetsOverlap) {
    Counters first{"page-faults"};
    Counters second{"page-faults"};
    first.start();
    fault_pages();
    second.start();
    fault_pages();
    first.stop();
    fault_pages();
    fault_pages();
    EXPECT_EQ(rounds_in(first), 2);
    EXPECT_EQ(rounds_in(second), 3);
}

TEST(Api, ReadingsOutliveTheirSet) {
    const Readings readings = measure({"Page_Faults", "task-clock"}, fault_pages);
    EXPECT_EQ(readings["Page_Faults"].value / pages, 1);
    EXPECT_EQ(readings[1].unit, "ns");
    EXPECT_THAT([&] { readings[2]; }, fails_with(Status::invalid, "no event 2"));
}

TEST(Api, ASetCountsTheThreadThatStartsIt) {
    Counters counters{"page-faults"};
    fault_pages();
    std::thread{[&] {
        counters.start();
        fault_pages();
        counters.stop();
    }}.join();
    EXPECT_EQ(rounds_in(counters), 1);
}

TEST_F(PerfEvents, ScopesTakeInTheRightThreads) {
    for (const auto& [scope, rounds] :
         {std::pair{Scope::thread, 1}, {Scope::descendants, 3}, {Scope::process, 4}}) {
        Counters counters({"page-faults"}, {.scope = scope});
        std::latch go{1};
        std::thread earlier{[&] {
            go.wait();
            fault_pages();
        }};
        counters.start();
        go.count_down();
        fault_pages();
        std::thread{fault_pages}.join();
        in_child(fault_pages);
        earlier.join();
        counters.stop();
        EXPECT_EQ(rounds_in(counters), rounds);
    }
}

TEST(Api, AForkedChildCannotMistakeItsParentsCountsForItsOwn) {
    Counters counters{"page-faults"};
    counters.start();
    in_child([&] {
        EXPECT_THAT([&] { counters.read()[0]; }, fails_with(Status::incomplete, "parent"));
        EXPECT_TRUE(counters.read().partial()[0].incomplete);
        counters.stop();
        counters.reset();
        counters.start();
        fault_pages();
        fault_pages();
        EXPECT_EQ(rounds_in(counters), 2);
    });
    fault_pages();
    EXPECT_EQ(rounds_in(counters), 1);
}

TEST(Api, ContextSwitchesAreRightWithoutPrivilege) {
    EXPECT_GE(measure({"context-switches"}, sleep_often)[0].value, 20);
    in_child([] {
        test::become_unprivileged();
        EXPECT_GE(measure({"context-switches"}, sleep_often)[0].value, 20);
        const auto in_thread = [] { std::thread{sleep_often}.join(); };
        EXPECT_GE(measure({"cs"}, in_thread, {.scope = Scope::process})[0].value, 20);
    });
}

TEST(Api, FaultsAndTimeCountWherePerfIsForbidden) {
    in_child([] {
        test::forbid_perf_event_open();
        const Readings readings = measure({"page-faults", "task-clock"}, fault_pages);
        EXPECT_EQ(readings[0].value / pages, 1);
        EXPECT_GT(readings[1].value, 0);
        EXPECT_THAT([] { Counters({"cpu-migrations"}); }, fails_with(Status::forbidden, "Fix: "));
    });
}

TEST(Api, UsageThatTheKernelHidesIsIncomplete) {
    Counters counters{"user_time"};
    std::thread{[&] { counters.start(); }}.join();
    EXPECT_THAT([&] { counters.read()[0]; }, fails_with(Status::incomplete, "thread that started"));
}

TEST_F(PerfEvents, AModeThatWouldMisleadIsRefused) {
    EXPECT_THAT(refusal_of("context-switches:u"), HasSubstr("drop the modifier"));
    EXPECT_THAT(refusal_of("task-clock:u"), HasSubstr("user_time"));
}

TEST_F(PerfEvents, AClosedCounterIsAnErrorNotAZero) {
    in_child([] {
        Counters counters{"page-faults"};
        counters.start();
        closefrom(STDERR_FILENO + 1);
        EXPECT_THAT([&] { counters.read()[0]; }, fails_with(Status::incomplete, "descriptors"));
    });
}

TEST(Api, SetsLeaveNoDescriptor) {
    const auto open_descriptors = [] {
        return std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
    };
    const auto before = open_descriptors();
    Counters({"page-faults", "task-clock"}).start();
    EXPECT_EQ(open_descriptors(), before);
}

TEST(Api, ThePmuCountsAKnownLoop) {
    const std::string refusal = refusal_of("perf:::instructions");
    if (!refusal.empty()) GTEST_SKIP() << refusal;
    const auto count = [](int rounds) {
        return measure({"perf:::instructions"},
                       [=] {
                           for (int round = 0; round < rounds; ++round) asm volatile("nop");
                       })[0]
            .value;
    };
    EXPECT_NEAR(static_cast<double>(count(20'000'000)) / static_cast<double>(count(10'000'000)), 2,
                0.02);
}

TEST(Api, ReadsDoNotAllocateEvenWhenTheyFail) {
    const std::size_t at_first = test::allocation_count();
    Counters counters{"page-faults", "user_time"};
    counters.add_formula("undefined", "page-faults / 0");
    counters.start();
    std::array<std::int64_t, 3> values{};
    const std::size_t before = test::allocation_count();
    const std::array statuses{counters.read(values), counters.accumulate(values),
                              counters.write(values)};
    counters.reset();
    counters.stop();
    EXPECT_EQ(test::allocation_count(), before);
    EXPECT_GT(before, at_first);
    EXPECT_THAT(statuses, testing::ElementsAre(Status::incomplete, Status::incomplete, Status::ok));
    EXPECT_THAT(std::string{counters.error()}, HasSubstr("divides by zero"));
}

TEST(CApi, BadArgumentsAreErrors) {
    const Set set = make_set();
    std::int64_t value = 0;
    EXPECT_EQ(tallis_start(nullptr), TALLIS_INVALID);
    EXPECT_EQ(tallis_take_snapshot(nullptr)->status, TALLIS_INVALID);
    EXPECT_EQ(tallis_add(set.get(), nullptr), TALLIS_INVALID);
    EXPECT_EQ(tallis_add(set.get(), " , "), TALLIS_INVALID);
    EXPECT_EQ(tallis_set_scope(set.get(), static_cast<tallis_scope>(3)), TALLIS_INVALID);
    ASSERT_EQ(tallis_add(set.get(), "duration_time,user_time"), TALLIS_OK);
    EXPECT_EQ(tallis_read(set.get(), &value, 1), TALLIS_INVALID);
    EXPECT_EQ(tallis_on_overflow(set.get(), 0, 10, nullptr, nullptr), TALLIS_INVALID);
    EXPECT_EQ(tallis_stop(set.get()), TALLIS_NOT_RUNNING);
    EXPECT_EQ(tallis_start(set.get()), TALLIS_OK);
    EXPECT_EQ(tallis_start(set.get()), TALLIS_RUNNING);
    EXPECT_STREQ(tallis_error(set.get()), "the set is running. Fix: stop it first.");
}

TEST(CApi, ListedMeansCountableAndErrnoIsKept) {
    std::set<std::string> names;
    for (std::size_t index = 0; const char* name = tallis_event_name(index); ++index) {
        EXPECT_TRUE(names.insert(name).second) << name;
        const Set set = make_set();
        tallis_event_info info{};
        errno = EDOM;
        ASSERT_EQ(tallis_describe(set.get(), name, &info), TALLIS_OK);
        EXPECT_EQ(tallis_add(set.get(), name), info.availability) << name;
        EXPECT_EQ(errno, EDOM) << name;
    }
    EXPECT_TRUE(names.contains("PAPI_BR_UCN") && names.contains("double-256-operations"));
}

}  // namespace
}  // namespace tallis
