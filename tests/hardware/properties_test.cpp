// Properties of the bit arithmetic, and fuzzing of the parsers behind event names and groups.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bit>

#include "core/text.hpp"
#include "hardware/scratch_tree.hpp"
#include "pmc/pmc.hpp"
#include "report/metric_groups.hpp"
#include "sources/perf/encoder.hpp"
#include "sources/perf/user_read.hpp"

namespace tallis::sources::perf {
namespace {

std::uint64_t any_word() {
    return *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>());
}

TEST(Properties, ACountIsTheSameWhereverTheRegisterStood) {
    EXPECT_TRUE(rc::check([] {
        const unsigned width = *rc::gen::element(32U, 40U, 48U, 64U);
        const std::uint64_t mask = ~std::uint64_t{0} >> (64 - width);
        const std::uint64_t left = any_word() & mask >> 1U;
        const std::uint64_t counted = any_word() & mask >> 1U;
        const std::uint64_t raw = ((counted - left) & mask) | (any_word() & ~mask);
        RC_ASSERT(left + sign_extended(raw, width) == counted);
    }));
}

TEST(Properties, AFieldGivesBackWhatFitsAndTouchesNothingElse) {
    EXPECT_TRUE(rc::check([] {
        const Field field{"any", 1, any_word()};
        const Configs before{any_word(), any_word(), any_word()};
        const std::uint64_t value = any_word() >> *rc::gen::resize(100, rc::gen::inRange(0, 64));
        Configs after = before;
        const bool fits = std::cmp_less_equal(std::bit_width(value), std::popcount(field.mask));
        RC_ASSERT(field.put(value, after) == fits);
        RC_ASSERT((fits ? field.get(after) == value : after == before));
        RC_ASSERT(((after[1] ^ before[1]) & ~field.mask) == 0U);
    }));
}

TEST(Properties, AWordsFieldsEncodeToTheSameWord) {
    EXPECT_TRUE(rc::check([] {
        const std::uint64_t word = any_word() & 0xffff'ffff;
        std::string fields;
        for (const pmc::Item& item : pmc::decode(word, "intel").items)
            if (item.subject == "fields") fields += item.name + '=' + item.text + ',';
        RC_ASSERT(pmc::encode(fields, "intel").items[0].number == word);
    }));
}

// Any text gives a result or an Error; the sanitizers watch for the rest.
TEST(Fuzz, NamesListsGroupsAndTables) {
    const test::ScratchTree tree;
    tree.add_hybrid_cores();
    const Encoder encoder{{tree.root()}};
    const std::vector<std::string> pieces{"cpu",
                                          "cpu_core",
                                          "/",
                                          "/",
                                          "event",
                                          "=",
                                          "0x",
                                          "1",
                                          "99999999999999999999",
                                          ",",
                                          "-",
                                          ":",
                                          "mem",
                                          "w",
                                          "u",
                                          "{",
                                          "}",
                                          "?",
                                          "slots",
                                          " ",
                                          "\n",
                                          "(",
                                          ")",
                                          " * ",
                                          "names:",
                                          "..",
                                          "\xff",
                                          R"([{"EventName":"a",)",
                                          R"("EventCode":)",
                                          R"("Unit":)",
                                          "\"",
                                          "}]",
                                          "null"};
    EXPECT_TRUE(rc::check([&] {
        std::string text;
        for (int piece = *rc::gen::inRange(0, 14); piece > 0; --piece)
            text += *rc::gen::elementOf(pieces);
        tree.write("tables/one.json", text);
        const std::vector<std::function<void()>> parsers{
            [&] { static_cast<void>(encoder.decode(text)); },
            [&] { static_cast<void>(encoder.decode("cpu/" + text + '/')); },
            [&] { static_cast<void>(encoder.decode("mem:" + text)); },
            [&] { core::split_event_group('{' + text); },
            [&] { core::parse_ranges(text, most_cpus); },
            [&] { Field::parse("any", "config:" + text); },
            [&] { pmc::encode(text, "arm"); },
            [&] { report::parse_group("x = " + text, "fuzz"); },
            [&] { read_vendor_tables(tree.root() + "/tables", "any"); }};
        for (const auto& parse : parsers) {
            try {
                parse();
            } catch (const Error& error) {
                RC_ASSERT(std::string_view{error.what()}.find("Fix: ") != std::string_view::npos);
            }
        }
    }));
}

TEST(Syntax, GroupsRangesAndBreakpointsInLists) {
    using Names = std::vector<std::string_view>;
    EXPECT_EQ(core::split_event_list("{a,cpu/b,c/}:k,mem:0x10/8:w,d"),
              (Names{"{a,cpu/b,c/}:k", "mem:0x10/8:w", "d"}));
    EXPECT_EQ(core::split_event_group("{a, b:u}:k"), (std::vector<std::string>{"a:k", "b:u"}));
    EXPECT_EQ(core::parse_event_name("A:B:u:k").modes, core::Modes::both);
    EXPECT_EQ(core::parse_ranges(" 8, 0-2,,1-3\n", 9), (std::vector{0, 1, 2, 3, 8}));
    for (const char* bad : {"3-1", "9", "1-", "-1", "a"})
        EXPECT_FALSE(core::parse_ranges(bad, 9)) << bad;
    for (const char* bad : {"{}", "{a,{b}}", "{a}b"})
        EXPECT_THROW(core::split_event_group(bad), Error) << bad;
}

}  // namespace
}  // namespace tallis::sources::perf
