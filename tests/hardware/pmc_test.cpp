// The low-level view through the library, on whatever this machine has.
#include <tallis/pmc.hpp>

#include "hardware/needs.hpp"
#include "support/matchers.hpp"

namespace tallis::pmc {
namespace {

using namespace test;
using testing::HasSubstr;

bool has_pmu() {
    return obstacle_to("perf:::instructions").empty();
}

TEST(Pmc, InfoFindsTheCountersOrSaysWhyThereAreNone) {
    const Findings info = get_info();
    for (const Item& item : info.items) EXPECT_TRUE(item.known || !item.note.empty()) << item.name;
    EXPECT_EQ(info.at("user mode", "alignment checks").text, "no");
    EXPECT_EQ(info.at("counters", "general").number.value_or(0) > 0, has_pmu());
#if defined(__x86_64__)
    EXPECT_FALSE(info.at("control registers", "CR3").known);
    EXPECT_EQ(info.at("control registers", "CR0.AM").text, "yes");
#endif
    if (!in_emulator()) return;
    EXPECT_EQ(info.at("counters", "general").number, 6);
    EXPECT_EQ(info.at("counters", "dedicated").number, 1);
    EXPECT_EQ(info.at("counters", "width").number, 32);
    EXPECT_EQ(info.at("counters", "width for cycles").number, 64);
    EXPECT_EQ(info.at("processor", "event formulas").text, "neoverse");
}

TEST(Pmc, PatternsHoldInARealCounter) {
    SKIP_IF(obstacle_to("perf:::instructions"));
    const Findings found = test_patterns();
    EXPECT_FALSE(found.failed);
    if (!in_emulator()) return;
    EXPECT_EQ(found.at("counter for instructions", "0x0000000087654321").number, 0x8765'4321);
    EXPECT_EQ(found.at("counter for instructions", "0x0000000012345678").text, "cannot be set");
    EXPECT_EQ(found.at("counter for instructions", "bits that held a 1").number, 0xffff'ffff);
    EXPECT_EQ(found.at("counter for instructions", "bits that held a 0").number, 0x7fff'ffff);
    EXPECT_EQ(found.at("counter for cycles", "0x8765432112345678").number, 0x8765'4321'1234'5678);
}

#if !defined(__SANITIZE_ADDRESS__)
TEST(Pmc, WithoutAPmuThePatternsGoToAnExactCounterThatIsCalledSoftware) {
    if (has_pmu()) GTEST_SKIP() << "this machine has a PMU";
    SKIP_IF(obstacle_to("exact:::instructions"));
    const Findings found = test_patterns();
    EXPECT_FALSE(found.failed);
    EXPECT_THAT(found.at("exact counter", "kind").text, HasSubstr("not a register"));
    EXPECT_EQ(found.at("exact counter", "0x8765432112345678").number, 0x8765'4321'1234'5678);
}

TEST(Pmc, EachCostHasSevenSamplesOrAReason) {
    const Findings costs = measure_costs();
    EXPECT_GE(costs.items.size(), 8);
    for (const Item& item : costs.items) {
        const std::string samples = item.note.substr(0, item.note.find(';'));
        if (item.known)
            EXPECT_EQ(std::count(samples.begin(), samples.end(), ' '), 7) << item.name;
        else
            EXPECT_FALSE(item.note.empty()) << item.name;
    }
}
#endif

TEST(Pmc, ReadShowsEachEventsRegisterAndControlWord) {
    const std::uint64_t before = tallis_pmc_time_stamp();
    EXPECT_GT(read_registers().at("time-stamp counter", "value").number, before);
    if (!has_pmu()) {
        EXPECT_THAT([] { read_events("cycles"); }, testing::Throws<Error>());
        return;
    }
    const Findings found = read_events("cycles,instructions");
    EXPECT_GT(found.at("instructions", "count").number, 0);
    if (!in_emulator()) return;
    EXPECT_EQ(found.at("cycles", "register").text, "cycle counter");
    EXPECT_EQ(found.at("instructions", "control word asked for").number, 0x8000'0008);
    EXPECT_FALSE(found.at("instructions", "control word").known);
}

TEST(Pmc, ControlWordsGoToAndFromFieldsAndNames) {
    const auto word = [](const char* text, const char* layout) {
        return encode_word(text, layout).at("control word", "word").number;
    };
    EXPECT_EQ(word("instructions:uk", "intel"), 0x5300c0);
    EXPECT_EQ(word("cycles", "AMD"), 0x510076);
    EXPECT_EQ(word("cycles:k", "arm"), 0x4000'0011);
    EXPECT_EQ(word(" Event = 0x1a0, umask=30,, usr ", "amd"), 0x1'0001'1ea0);
    const Findings fields = decode_word(0x8000'0000'02d3'412e, "intel");
    EXPECT_EQ(fields.at("control word", "raw event").text, "r280412e");
    EXPECT_EQ(fields.at("fields", "cmask").number, 2);
    EXPECT_EQ(fields.at("fields", "inv").number, 1);
    EXPECT_EQ(fields.at("fields", "other bits").number, std::uint64_t{1} << 63U);
    EXPECT_EQ(decode_word(0x53412e, "intel").at("control word", "name").text, "cache-misses");
    EXPECT_THAT([&] { word("event=0x1a0", "intel"); }, fails_with(Status::invalid, "event (8)"));
    EXPECT_THAT([&] { word("loads", "arm"); },
                fails_with(Status::unknown_event, "no single event"));
    EXPECT_THAT([&] { word("cycles", "z80"); }, fails_with(Status::invalid, "no layout"));
}

}  // namespace
}  // namespace tallis::pmc
