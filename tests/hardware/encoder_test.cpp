// Names, encodings and groups, on made-up sysfs trees and vendor tables.
#include "sources/perf/encoder.hpp"

#include <gtest/gtest.h>
#include <linux/hw_breakpoint.h>

#include <cerrno>

#include "hardware/scratch_tree.hpp"
#include "sources/perf/kernel.hpp"
#include "sources/perf/places.hpp"
#include "sources/perf/plan.hpp"
#include "support/matchers.hpp"

namespace tallis::sources::perf {
namespace {

using test::fails_with;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* skylake = "GenuineIntel-6-55-4";
const std::vector<int> big_cpus{0, 1, 2, 3};
const std::vector<int> small_cpus{4, 5, 6, 7};

struct FakeMachine : testing::Test, test::ScratchTree {
    [[nodiscard]] Encoding encode(std::string_view name) const {
        const Encoder encoder{{root(), tables, processor}};
        return encoder.encode(encoder.decode(name).value().code);
    }
    [[nodiscard]] Encoding generic(std::uint64_t id) const {
        return Encoder{{root()}}.encode({PERF_TYPE_HARDWARE, id});
    }
    [[nodiscard]] std::string formula(std::string_view name) const {
        const Encoder encoder{{root(), "", processor}};
        for (const core::NativeEvent& event : portable_events())
            if (event.name == name) return std::string{encoder.formula_of(event)};
        return "no such event";
    }
    [[nodiscard]] auto encoding(const char* name) const {
        return [this, name] { return encode(name); };
    }

    std::string tables;
    std::string processor = skylake;
};

TEST_F(FakeMachine, TermsFillSplitFieldsAndMayNameAnEvent) {
    add_pmu("cpu", 4,
            {{"format/event", "config:0-7,32-35"},
             {"events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"},
             {"events/open", "event=1,umask=?"}});
    EXPECT_THAT(encode("cpu/event=0x1a0,umask=30,inv/").parts,
                ElementsAre(Part{4, {0x1'0080'1ea0}}));
    EXPECT_THAT(encode("CPU/Mem_Loads,ldlat=30/").parts, ElementsAre(Part{4, {0x1cd, 30}}));
    EXPECT_THAT(encode("mem-loads").parts, ElementsAre(Part{4, {0x1cd, 3}}));
    EXPECT_THAT(encode("cpu/config=0xc0,config2=5/").parts, ElementsAre(Part{4, {0xc0, 0, 5}}));
    EXPECT_THAT(encode("cpu/open,umask=2/").parts, ElementsAre(Part{4, {0x201}}));
    EXPECT_THAT(encoding("cpu/open/"), fails_with(Status::invalid, "add umask=N"));
    EXPECT_THAT(encoding("cpu/umask=0x100/"), fails_with(Status::invalid, "at most 8 bits"));
    EXPECT_THAT(encoding("cpu/colour=1/"), fails_with(Status::unknown_event, "cmask, edge, event"));
    EXPECT_THAT(encode("power/energy-pkg/").refusal->cause, HasSubstr("no PMU named 'power'"));
}

TEST_F(FakeMachine, UncoreBoxesAreSummedInWholeUnitsOnceForEachPackage) {
    for (const int box : {0, 1}) {
        add_pmu("uncore_imc_" + std::to_string(box), 20 + box,
                {{"cpumask", "0,4"},
                 {"events/cas_count_read", "event=0x04,umask=0x03"},
                 {"events/cas_count_read.scale", "6.103515625e-5"},
                 {"events/cas_count_read.unit", "MiB"}});
    }
    add_pmu("uncore_imc_free_running_0", 22, {{"cpumask", "0"}});
    add_pmu("power", 30,
            {{"cpumask", "0"},
             {"events/energy-pkg", "event=0x02"},
             {"events/energy-pkg.scale", "2.3283064365386962890625e-10"},
             {"events/energy-pkg.unit", "Joules"},
             {"events/level", "event=3"},
             {"events/level.snapshot", "1"}});
    const Encoding reads = encode(formula("memory-read-bytes"));
    EXPECT_THAT(reads.parts,
                ElementsAre(Part{20, {0x304}, 0, {0, 4}}, Part{21, {0x304}, 0, {0, 4}}));
    EXPECT_EQ(reads.scale, 64);
    EXPECT_EQ(reads.unit, "bytes");
    EXPECT_DOUBLE_EQ(encode(formula("package-energy")).scale * 0x1p32, 1e6);
    EXPECT_EQ(formula("memory-energy"), "");
    EXPECT_TRUE(encode("power/level/").refusal);

    const std::vector<EncodedEvent> events{{reads}};
    const auto plans = plan_groups(events, {.command = core::CommandOptions{}});
    ASSERT_EQ(plans.size(), 2);
    const perf_event_attr& attributes = plans[1].members[0].attributes;
    EXPECT_FALSE(attributes.exclude_kernel || attributes.exclude_hv || attributes.inherit ||
                 attributes.enable_on_exec);
    EXPECT_EQ(machine_places(plans[0].cpus, {}).size(), 2);
    EXPECT_EQ(machine_places(plans[0].cpus, {.attachment{.cpus = small_cpus}}).size(), 1);
}

TEST_F(FakeMachine, AHybridProcessorCountsOnEveryTypeOfCore) {
    add_hybrid_cores();
    EXPECT_THAT(generic(PERF_COUNT_HW_INSTRUCTIONS).parts,
                ElementsAre(Part{0, {0xa'0000'0001}, 0, small_cpus},
                            Part{0, {0x4'0000'0001}, 0, big_cpus}));
    EXPECT_THAT(encode("r00c0").parts,
                ElementsAre(Part{10, {0xc0}, 0, small_cpus}, Part{4, {0xc0}, 0, big_cpus}));
    EXPECT_THAT(encode("mem-stores").parts,
                ElementsAre(Part{10, {0x6d0}, 0, small_cpus}, Part{4, {0x2cd}, 0, big_cpus}));
    EXPECT_FALSE(encode("cpu/event=0xc0/").one_core_type);
    EXPECT_TRUE(encode("cpu_atom/event=0xc0/").one_core_type);
    EXPECT_EQ(formula("loads"), "");
}

TEST_F(FakeMachine, AGroupNeverSpansTypesOfCore) {
    add_hybrid_cores();
    const std::vector<EncodedEvent> events{{generic(0)}, {generic(1)}, {encode("cpu_core/slots/")}};
    const auto together = plan_groups(events, {});
    ASSERT_EQ(together.size(), 2);
    EXPECT_EQ(together[0].cpus, big_cpus);
    EXPECT_EQ(together[0].members.size(), 3);
    EXPECT_EQ(together[1].members.size(), 2);
    for (const GroupPlan& plan : together) EXPECT_TRUE(plan.members[0].attributes.pinned);

    // A spell on the other type of core must not look like a wait for a counter.
    std::map<std::size_t, std::vector<Timing>> timings;
    for (const GroupPlan& plan : plan_groups(events, {.multiplex = true}))
        timings[plan.members[0].event].push_back(plan.timing);
    EXPECT_THAT(timings[0], testing::UnorderedElementsAre(Timing::both, Timing::running_only));
    EXPECT_THAT(timings[2], ElementsAre(Timing::none));
}

TEST_F(FakeMachine, BracesKeepEventsTogetherWhenTheOthersTakeTurns) {
    const std::vector<EncodedEvent> events{
        {generic(0), {}, 1}, {generic(1)}, {generic(4), {}, 1}, {generic(5)}};
    std::vector<std::size_t> sizes;
    for (const GroupPlan& plan : plan_groups(events, {.multiplex = true}))
        sizes.push_back(plan.members.size());
    EXPECT_THAT(sizes, ElementsAre(2, 1, 1));
}

TEST_F(FakeMachine, AnUnknownProcessorKeepsTheGenericEvents) {
    add_pmu("cpu", 4);
    EXPECT_EQ(formula("loads"), "r81d0");
    processor = "GenuineIntel-19-1-0";
    EXPECT_EQ(formula("loads"), "");
    EXPECT_THAT(generic(PERF_COUNT_HW_INSTRUCTIONS).parts, ElementsAre(Part{0, {1}}));
}

TEST_F(FakeMachine, BreakpointsAndTracepoints) {
    EXPECT_THAT(encode("mem:0x1000/8:w").parts,
                ElementsAre(Part{5, {0, 0x1000, 8}, HW_BREAKPOINT_W}));
    EXPECT_TRUE(encode("mem:0x1000:x").watches_code);
    EXPECT_THAT(encoding("mem:0x1000/3"), fails_with(Status::invalid, "not a breakpoint"));
    EXPECT_THAT(encode("made:believe").refusal->fix, HasSubstr("mount -t tracefs"));
    write("kernel/tracing/events/made/believe/id", "316\n");
    const Encoding tracepoint = encode("made:believe");
    EXPECT_THAT(tracepoint.parts, ElementsAre(Part{2, {316}}));
    EXPECT_FALSE(attributes_of(tracepoint, tracepoint.parts[0], {}).exclude_kernel);
    EXPECT_FALSE(Encoder{{root()}}.decode("made:nothing"));
}

TEST_F(FakeMachine, LibpfmsModifiersAreKeptOrRefused) {
    const Encoder encoder{{root()}};
    EXPECT_EQ(encoder.decode("perf::PAGE-FAULTS").value().modes, core::Modes::unspecified);
    EXPECT_EQ(encoder.decode("perf::PAGE-FAULTS:u=1").value().modes, core::Modes::user);
    EXPECT_EQ(encoder.decode("perf::PAGE-FAULTS:k=1").value().modes, core::Modes::kernel);
    EXPECT_THAT(encoding("perf::PAGE-FAULTS:u=0"), fails_with(Status::invalid, "use :u"));
}

TEST_F(FakeMachine, IntelsTablesAreChosenByTheMapAndEncodedThroughSysfs) {
    add_pmu("cpu", 4);
    add_pmu("uncore_imc_0", 20, {{"cpumask", "0"}});
    tables = root() + "/tables";
    write("tables/mapfile.csv",
          "\xEF\xBB\xBF"
          "Family-model,Version,Filename,EventType\r\n"
          "GenuineIntel-6-5,V1,/none.json,core\r\n"
          "GenuineIntel-6-55-[56789ABCDEF],V1,/none.json,core\r\n"
          "GenuineIntel-6-55-[01234],V1,/X/core.json,core,,,\r\n"
          "GenuineIntel-6-55-[01234],V1,/X/uncore.json,uncore,,,\r\n");
    write("tables/X/core.json",
          "\xEF\xBB\xBF"
          R"({"Header": {}, "Events": [
        {"EventName": "A.STALLS", "EventCode": "0xA3", "UMask": "0x04", "CounterMask": "10", "Invert": "1", "EdgeDetect": "0", "BriefDescription": "Stalls"},
        {"EventName": "A.OFFCORE", "EventCode": "0xB7, 0xBB", "UMask": "0x01", "MSRValue": "0x3FBC000491"},
        {"EventName": "A.FIXED", "EventCode": "0x00", "UMask": "0x01"},
        {"EventName": "A.BROKEN", "EventCode": "soon"}]})");
    write(
        "tables/X/uncore.json",
        R"([{"EventName": "UNC_M.READS", "Unit": "iMC", "EventCode": "0x4", "UMask": 3, "Filter": "na"}])");
    EXPECT_THAT(encode("a.stalls").parts, ElementsAre(Part{4, {0x0a80'04a3}}));
    EXPECT_EQ(encode("a.stalls").description, "Stalls");
    EXPECT_THAT(encode("A.OFFCORE").parts, ElementsAre(Part{4, {0x1b7, 0x3f'bc00'0491}}));
    EXPECT_THAT(encode("A.FIXED").parts, ElementsAre(Part{4, {0xc0}}));
    EXPECT_THAT(encode("UNC_M.READS").parts, ElementsAre(Part{20, {0x304}, 0, {0}}));
    EXPECT_THAT(encode("A.BROKEN").refusal->cause, HasSubstr("EventCode is not a number"));
    processor = "AuthenticAMD-25-1-1";
    EXPECT_THAT(encoding("A.STALLS"), fails_with(Status::invalid, "no line for this processor"));
}

TEST_F(FakeMachine, TheKernelsTablesShareStandardEventsAndTypesOfCore) {
    add_hybrid_cores();
    tables = root() + "/tables";
    write("tables/mapfile.csv", "# comment\nGenuineIntel-6-(97|55),v1,lake,core\n");
    write("tables/common.json", R"([{"EventName": "STANDARD", "EventCode": "0x11"}])");
    write("tables/lake/pipeline.json", R"([{"ArchStdEvent": "STANDARD"}, {"MetricName": "ignored"},
        {"EventName": "BOTH", "EventCode": "0xc4", "UMask": "0x7e", "Unit": "cpu_atom"},
        {"EventName": "BOTH", "EventCode": "0xc4", "UMask": "0x11", "Unit": "cpu_core"}])");
    EXPECT_EQ(encode("standard").parts[0].configs[0], 0x11);
    EXPECT_THAT(encode("both").parts,
                ElementsAre(Part{10, {0x7ec4}, 0, small_cpus}, Part{4, {0x11c4}, 0, big_cpus}));
    EXPECT_FALSE(encode("both").one_core_type);

    write("tables/lake/deep.json", std::string(100'000, '['));
    EXPECT_THAT(encoding("both"), fails_with(Status::invalid, "nests deeper"));
    write("tables/lake/deep.json", "[{");
    EXPECT_THAT(encoding("both"), fails_with(Status::invalid, "deep.json' is not JSON"));
}

TEST(Refusals, EachNamesTheSettingThatWouldAllowIt) {
    const perf_event_attr user{.exclude_kernel = true};
    EXPECT_THAT(explain_failure(EACCES, user, {-1, 0}, 1).fix, HasSubstr("paranoid=0"));
    EXPECT_THAT(explain_failure(EACCES, user, {77}, 2).cause, HasSubstr("thread 77"));
    EXPECT_THAT(explain_failure(EACCES, user, {77}, 4).fix, HasSubstr("paranoid=2"));
    EXPECT_THAT(explain_failure(ENOSPC, {.type = PERF_TYPE_BREAKPOINT}, {}, 2).cause,
                HasSubstr("debug registers"));
}

}  // namespace
}  // namespace tallis::sources::perf
