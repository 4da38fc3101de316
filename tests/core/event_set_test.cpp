// Event sets over fake sources: arithmetic, labels and the choice of method.
#include "core/event_set.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <thread>

#include "fake_source.hpp"
#include "sources/perf/kernel.hpp"
#include "sources/perf/named_events.hpp"
#include "sources/perf/pmu_probe.hpp"
#include "support/matchers.hpp"

namespace tallis::core {
namespace {

using test::fails_with;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr Reason lost{"some were lost", "try again"};

std::vector<std::int64_t> values_of(const EventSet& events) {
    std::vector<std::int64_t> values(events.size());
    events.read(values);
    return values;
}

Reading first_of(const EventSet& events) {
    return events.results().front().reading;
}

struct Sets : testing::Test {
    Sets() { unsetenv("TALLIS_METHOD"); }

    Method method_for(std::string_view list) const {
        EventSet events{catalogue};
        events.add(list);
        return events.method();
    }

    test::FakeSource pmu{
        "pmu", Method::hardware, {"instructions", "cycles", "branches", "branch-misses"}};
    test::FakeSource exact{"exact", Method::exact, {"instructions", "branches", "loads"}};
    test::FakeSource kernel{"kernel", Method::automatic, {"ticks"}};
    Catalogue catalogue{{&exact, &pmu, &kernel}};
    EventSet set{catalogue};
    EventSet other{catalogue};
};

TEST_F(Sets, AnySequenceOfCallsMatchesAPlainCounter) {
    EXPECT_TRUE(rc::check([&] {
        EventSet events{catalogue};
        events.add("ticks");
        events.add_formula("thrice", "ticks + 2 * ticks");
        std::array<std::int64_t, 2> expected{};
        for (const int action : *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 6))) {
            const std::int64_t amount = *rc::gen::inRange(0, 1000);
            std::array<std::int64_t, 2> values{amount, -amount};
            if (action == 0 && !events.running()) events.start();
            if (action == 1) events.stop();
            if (action == 2) events.reset(), expected = {};
            if (action == 3) events.write(values), expected = values;
            if (action == 4) {
                RC_ASSERT(events.accumulate(values) == nullptr);
                RC_ASSERT(values[0] == expected[0] + amount && values[1] == expected[1] - amount);
                expected = {};
            }
            kernel.counters["ticks"].count += static_cast<std::uint64_t>(amount);
            if (events.running()) expected = {expected[0] + amount, expected[1] + 3 * amount};
            RC_ASSERT(events.read(values) == nullptr);
            RC_ASSERT(values == expected);
        }
    }));
}

TEST_F(Sets, MixSourcesAndKeepTheirOrder) {
    set.add("loads,ticks,PAPI_LD_INS,EXACT:::Instructions");
    set.start();
    exact.counters["loads"].count = 1;
    kernel.counters["ticks"].count = 2;
    exact.counters["instructions"].count = 3;
    EXPECT_THAT(values_of(set), ElementsAre(1, 2, 1, 3));
}

TEST_F(Sets, ARefusedChangeChangesNothing) {
    set.add("ticks");
    set.write(std::array<std::int64_t, 1>{5});
    EXPECT_THAT([&] { set.add("loads,nonesuch"); }, fails_with(Status::unknown_event, "nonesuch"));
    EXPECT_THAT([&] { set.add_formula("x", "ticks + lods"); },
                fails_with(Status::unknown_event, "'lods'"));
    EXPECT_THAT([&] { set.remove(1); }, fails_with(Status::invalid, "no event 1"));
    set.start();
    EXPECT_THAT([&] { set.add("loads"); }, fails_with(Status::running, "stop it first"));
    EXPECT_THAT(values_of(set), ElementsAre(5));
}

TEST_F(Sets, AutoTakesThePmuUnlessAnEventNeedsTranslation) {
    EXPECT_EQ(method_for("ticks"), Method::automatic);
    EXPECT_EQ(method_for("instructions"), Method::hardware);
    EXPECT_EQ(method_for("instructions,loads"), Method::exact);
    EXPECT_THAT([&] { method_for("cycles,loads"); }, fails_with(Status::conflict, "'cycles'"));
}

TEST_F(Sets, WithoutAPmuAutoCountsExactlyAndBlamesTheMachine) {
    pmu.refusal = Refusal{Status::unavailable, "no PMU", "get one"};
    EXPECT_EQ(method_for("PAPI_TOT_INS"), Method::exact);
    EXPECT_THAT([&] { method_for("instructions,PAPI_TOT_CYC"); },
                fails_with(Status::unavailable, "'PAPI_TOT_CYC': no PMU. Fix: get one."));
    exact.refusal = Refusal{Status::forbidden, "no code", "allow it"};
    EXPECT_THAT([&] { method_for("instructions"); },
                fails_with(Status::unavailable, "no PMU; and no code"));
}

TEST_F(Sets, TheEnvironmentChoosesUnlessTheCallerDoes) {
    setenv("TALLIS_METHOD", " Exact ", 1);
    EXPECT_EQ(method_for("instructions"), Method::exact);
    set.configure({.method = Method::hardware});
    EXPECT_THAT([&] { set.add("loads"); }, fails_with(Status::unavailable, "exact method"));
    setenv("TALLIS_METHOD", "quick", 1);
    EXPECT_THAT([&] { method_for("ticks"); },
                fails_with(Status::invalid, "TALLIS_METHOD is 'quick'"));
}

TEST_F(Sets, TheMethodsNeverMixInAThread) {
    set.add("cycles");
    other.add("loads");
    set.start();
    EXPECT_THAT([&] { other.start(); }, fails_with(Status::conflict, "stop the other set"));
    std::thread{[&] { other.start(); }}.join();
    EXPECT_TRUE(other.running());
}

TEST_F(Sets, AWideScopeMeetsEveryThread) {
    set.add("cycles");
    other.configure({.target{.scope = Scope::process}});
    other.add("loads");
    std::thread{[&] { set.start(); }}.join();
    EXPECT_THAT([&] { other.start(); }, fails_with(Status::conflict, "translation"));
    set.stop();
    other.start();
    EXPECT_THAT([&] { set.start(); }, fails_with(Status::conflict, "PMU"));
}

TEST_F(Sets, AnAutoSetJoinsTheRunningMethodOnlyWhileEmpty) {
    set.add("instructions");
    other.add("loads");
    set.start();
    set.stop();
    other.start();
    EXPECT_THAT([&] { set.start(); }, fails_with(Status::conflict, "PMU"));
    set.stop();
    set.reset();
    set.start();
    EXPECT_EQ(first_of(set).origin, Origin::exact);
}

TEST_F(Sets, AnyOverlapWithTranslationPerturbsUntilReset) {
    set.add("ticks");
    other.add("loads,ticks");
    set.start();
    EXPECT_FALSE(first_of(set).perturbed);
    other.start();
    other.stop();
    set.stop();
    EXPECT_TRUE(first_of(set).perturbed);
    EXPECT_FALSE(other.results()[0].reading.perturbed);
    EXPECT_TRUE(other.results()[1].reading.perturbed);
    set.reset();
    set.start();
    EXPECT_FALSE(first_of(set).perturbed);
}

TEST_F(Sets, SharedCountersAreScaledAndDifferencesStayPositive) {
    set.configure({.target{.multiplex = true}});
    set.add("branches,PAPI_BR_PRC,cycles");
    set.start();
    pmu.counters["branches"] = {100, 1000, 250, nullptr};
    pmu.counters["branch-misses"] = {300, 1000, 500, nullptr};
    pmu.counters["cycles"] = {0, 1000, 0, nullptr};
    EXPECT_THAT(values_of(set), ElementsAre(400, 0, -1));
    EXPECT_EQ(first_of(set).origin, Origin::scaled);
    EXPECT_EQ(first_of(set).coverage, 0.25);
    EXPECT_THAT(set.results()[2].reading.missed, HasSubstr("never had a counter"));
}

TEST_F(Sets, ASharedCounterIsIncompleteUnlessMultiplexingIsOn) {
    set.add("branches");
    set.start();
    pmu.counters["branches"] = {100, 1000, 999, nullptr};
    EXPECT_THAT(values_of(set), ElementsAre(-1));
    EXPECT_THAT(first_of(set).missed, HasSubstr("turn on multiplexing"));
}

TEST_F(Sets, AMissTaintsWhatDependsOnItUntilReset) {
    set.add("loads,ticks");
    set.add_formula("both", "loads + ticks");
    set.start();
    exact.counters["loads"].missed = &lost;
    kernel.counters["ticks"].count = 4;
    set.stop();
    exact.counters["loads"].missed = nullptr;
    std::array<std::int64_t, 3> sums{};
    EXPECT_EQ(set.accumulate(sums), &lost);
    EXPECT_THAT(sums, ElementsAre(0, 0, 0));
    EXPECT_THAT(values_of(set), ElementsAre(-1, 4, -1));
    set.reset();
    EXPECT_THAT(values_of(set), ElementsAre(0, 0, 0));
}

TEST_F(Sets, AFailedStartLeavesNothingRunningAndNeverReadsZero) {
    set.add("ticks,loads");
    exact.fails_to_start = true;
    EXPECT_THAT([&] { set.start(); }, fails_with(Status::system, "it broke"));
    EXPECT_EQ(kernel.running_sessions, 0);
    set.reset();
    EXPECT_EQ(first_of(set).missed, "the set failed to start: it broke. Fix: mend it.");
    other.add("cycles");
    EXPECT_NO_THROW(other.start());
    set.stop();
    set.reset();
    EXPECT_THAT(values_of(set), ElementsAre(0, 0));
}

TEST_F(Sets, AnOverflowHandlerNeedsTranslationAndLearnsItsIndex) {
    std::size_t seen = 9;
    const auto handler = [&](std::size_t index, void*, void*) { seen = index; };
    set.add("ticks,instructions,PAPI_TOT_INS");
    EXPECT_THAT([&] { set.call_every(0, 10, handler); },
                fails_with(Status::unavailable, "overflow"));
    set.call_every(1, 10, handler);
    EXPECT_EQ(set.method(), Method::exact);
    EXPECT_THAT([&] { set.call_every(2, 5, handler); },
                fails_with(Status::conflict, "second name"));
    set.remove(0);
    exact.overflow(nullptr, nullptr);
    EXPECT_EQ(seen, 0U);
}

TEST(Perf, APmuIsTrustedOnlyNearTheKnownCount) {
    EXPECT_FALSE(sources::perf::judge_probe(100'000, 100'040));
    EXPECT_THAT(sources::perf::judge_probe(100'000, 0).value().cause, HasSubstr("counted 0"));
    EXPECT_TRUE(sources::perf::judge_probe(100'000, 200'000));
}

TEST(Perf, ADenialNamesTheSettingThatLiftsIt) {
    const auto fix = [](Modes modes, int paranoia) {
        const perf_event_attr attributes = {.exclude_kernel = !includes_kernel(modes)};
        return sources::perf::explain_failure(EACCES, attributes, {}, paranoia).fix;
    };
    EXPECT_THAT(fix(Modes::user, 3), HasSubstr("perf_event_paranoid=2"));
    EXPECT_THAT(fix(Modes::kernel, 2), HasSubstr("perf_event_paranoid=1"));
    EXPECT_THAT(fix(Modes::user, 2), HasSubstr("container"));
}

TEST(Perf, NamesHaveTheKernelsEncodings) {
    std::map<std::string, EventCode> codes;
    for (const NativeEvent& event : sources::perf::named_events()) codes[event.name] = event.code;
    EXPECT_EQ(codes.at("branch-misses"), (EventCode{0, 5}));
    EXPECT_EQ(codes.at("dTLB-store-misses"), (EventCode{3, 0x10103}));
    EXPECT_EQ(sources::perf::raw_event("r00c0").value().code, (EventCode{4, 0xc0}));
    EXPECT_FALSE(sources::perf::raw_event("returns"));
    EXPECT_FALSE(sources::perf::raw_event("r10000000000000000"));
}

}  // namespace
}  // namespace tallis::core
