// Event names, lists and formulas: examples, properties and fuzzing.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <random>

#include "core/description.hpp"
#include "core/presets.hpp"
#include "sources/registry.hpp"
#include "support/matchers.hpp"

namespace tallis::core {
namespace {

using test::fails_with;
using testing::ElementsAre;

std::optional<std::int64_t> value_of(const std::string& formula) {
    return evaluate(parse_formula(formula).steps, [](std::size_t) { return 7; });
}

TEST(EventList, ReadsListsAsPeopleSaveThem) {
    EXPECT_THAT(split_event_list("\xEF\xBB\xBF a , ,b\r\nc\rd,\n"),
                ElementsAre("a", "b", "c", "d"));
    EXPECT_THAT(split_event_list("cpu/event=1,umask=2/u,b"),
                ElementsAre("cpu/event=1,umask=2/u", "b"));
}

TEST(EventList, RefusesBadSyntaxAndExcess) {
    EXPECT_THAT([] { split_event_list("a,cpu/event=1"); },
                fails_with(Status::invalid, "never closed"));
    EXPECT_THAT([] { split_event_list(std::string(longest_event_list + 1, 'a')); },
                fails_with(Status::invalid, "over 65536 bytes"));
    EXPECT_THAT([] { parse_event_name("loads stores"); }, fails_with(Status::invalid, "commas"));
    EXPECT_THAT([] { parse_event_name("exact:::"); }, fails_with(Status::invalid, "not an event"));
}

TEST(EventList, PaddingNeverChangesTheEvents) {
    EXPECT_TRUE(rc::check([] {
        const auto pad = rc::gen::element<std::string>("", " ", "\t", ",", "\r\n", " , ");
        std::vector<std::string> names;
        std::string list;
        for (int count = *rc::gen::inRange(0, 9); count > 0; --count) {
            names.push_back("event-" + std::to_string(count));
            list += *pad + names.back() + *pad + ',';
        }
        const auto found = split_event_list(list);
        RC_ASSERT(std::equal(found.begin(), found.end(), names.begin(), names.end()));
    }));
}

TEST(EventName, HasASourceAndModes) {
    const EventName event = parse_event_name("exact:::loads:uk");
    EXPECT_EQ(event.source, "exact");
    EXPECT_EQ(event.name, "loads");
    EXPECT_EQ(event.modes, Modes::both);
    EXPECT_EQ(parse_event_name("cpu/event=1/k").name, "cpu/event=1/");
    EXPECT_EQ(parse_event_name("INST_RETIRED:ANY").name, "INST_RETIRED:ANY");
}

TEST(EventName, UnknownOnesGetTheNearest) {
    const auto define = [](const char* name) {
        return [=] { describe(sources::catalogue(), name, {}); };
    };
    EXPECT_THAT(define("instrutions"), fails_with(Status::unknown_event, "try instructions"));
    EXPECT_THAT(define("tot_ins"), fails_with(Status::unknown_event, "try PAPI_TOT_INS"));
    EXPECT_THAT(define("usage:::loads"), fails_with(Status::unknown_event, "try loads"));
    EXPECT_THAT(define("a\x1b[2J"), fails_with(Status::unknown_event, "'a?[2J'"));
}

TEST(Catalogue, EveryListedNameIsDescribed) {
    for (const Listing& listing : sources::catalogue().list()) {
        const Description event = describe(sources::catalogue(), listing.name, {});
        EXPECT_NE(event.description, "") << listing.name;
        if (event.refusal)
            EXPECT_NE(event.refusal->fix, "") << listing.name;
        else
            EXPECT_THAT(event.formula, testing::HasSubstr(":::")) << listing.name;
    }
}

TEST(Catalogue, PresetsStandInTheOrderOfTheirCodes) {
    ASSERT_EQ(presets().size(), 108U);
    EXPECT_EQ(presets()[0x2a].name, "PAPI_BR_UCN");
    EXPECT_EQ(presets()[0x32].name, "PAPI_TOT_INS");
    EXPECT_EQ(presets()[0x3b].name, "PAPI_TOT_CYC");
    EXPECT_EQ(presets()[0x66].name, "PAPI_FP_OPS");
}

TEST(Formula, FollowsPrecedence) {
    EXPECT_EQ(value_of("2 + 3 * page-faults"), 23);
    EXPECT_EQ(value_of("(2 + 3) * a"), 35);
    EXPECT_EQ(value_of("100 - 10 - 1"), 89);
    EXPECT_EQ(value_of("100 / 10 / 5"), 2);
}

TEST(Formula, HasNoValueWhereArithmeticHasNone) {
    EXPECT_EQ(value_of("1 / (a - a)"), std::nullopt);
    EXPECT_EQ(value_of("9223372036854775807 + 1"), std::nullopt);
    EXPECT_EQ(value_of("(0 - 9223372036854775807 - 1) / (0 - 1)"), std::nullopt);
}

TEST(Formula, NestsToItsLimit) {
    std::string formula = "1 + 1 * 1";
    for (std::size_t depth = 0; depth < deepest_formula; ++depth)
        formula = "1 + 1 * (" + formula + ")";
    EXPECT_EQ(value_of(formula), 18);
    EXPECT_THAT([&] { value_of("(" + formula + ")"); }, fails_with(Status::invalid, "deeper"));
}

TEST(Formula, RefusesBadSyntax) {
    for (const char* text : {"", "a +", "a b", "(a", "a)", "* a", "()", "99999999999999999999"})
        EXPECT_THAT([&] { parse_formula(text); }, fails_with(Status::invalid, "formula")) << text;
}

TEST(Formula, AgreesWithDirectArithmetic) {
    EXPECT_TRUE(rc::check([] {
        std::int64_t sum = 0;
        std::string text = "0";
        for (int count = *rc::gen::inRange(0, 20); count > 0; --count) {
            const std::int64_t factor = *rc::gen::inRange(0, 1'000'000);
            const bool subtract = *rc::gen::arbitrary<bool>();
            sum += (subtract ? -7 : 7) * factor;
            text += (subtract ? " - " : " + ") + std::to_string(factor) + " * an-event";
        }
        RC_ASSERT(value_of(text).value() == sum);
    }));
}

// Whatever the text, it is counted or refused with a fix; the sanitizers watch the rest.
TEST(Fuzz, EventListsAndFormulas) {
    const std::vector<std::string> pieces{"duration_time",
                                          "PAPI_TOT_INS",
                                          "usage",
                                          ":::",
                                          ":",
                                          ",",
                                          "/",
                                          "u",
                                          "k",
                                          "r",
                                          "c0",
                                          " ",
                                          "(",
                                          ")",
                                          " + ",
                                          " / ",
                                          "-",
                                          "0",
                                          "9999999999",
                                          "\n",
                                          "\xff",
                                          std::string{'\0'}};
    std::mt19937 random{1};
    int accepted = 0;
    for (int round = 0; round < 3000; ++round) {
        std::string text;
        for (auto count = random() % 7; count > 0; --count)
            text += pieces[random() % pieces.size()];
        EventSet events{sources::catalogue()};
        try {
            round % 2 == 0 ? events.add(text) : events.add_formula("derived", text);
            EXPECT_EQ(events.results().size(), events.size());
            ++accepted;
        } catch (const Error& error) {
            EXPECT_THAT(error.what(), testing::HasSubstr("Fix: ")) << text;
            EXPECT_EQ(events.size(), 0U);
        }
    }
    EXPECT_GT(accepted, 20);
}

}  // namespace
}  // namespace tallis::core
