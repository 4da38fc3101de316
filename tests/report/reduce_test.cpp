// From the kernel's records to a profile, and from a profile to functions and calls.
#include "symbols/reduce.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <set>

#include "core/formula.hpp"
#include "report/file/json.hpp"
#include "sources/perf/sample_log.hpp"
#include "symbols/symbol_table.hpp"

namespace tallis::symbols {
namespace {

using sources::perf::SampleLog;
using testing::ElementsAre;

constexpr std::uint32_t root = core::CallFrame::no_parent;

// A file that is not there is one function, named for the file.
RC_GTEST_PROP(Reduce, KeepsEverySumHoweverMuchItFolds, ()) {
    core::Profile raw{.events = 1, .files{{"/none/0"}, {"/none/1"}, {"/none/2"}, {"/none/3"}}};
    std::map<std::string, std::int64_t> totals;
    std::map<std::string, std::int64_t> calls;
    std::int64_t whole = 0;
    const auto name = [&](std::uint32_t frame) {
        return '[' + std::to_string(raw.frames[frame].function.file) + ']';
    };
    for (std::uint32_t frame = 0, size = *rc::gen::inRange(1U, 60U); frame < size; ++frame) {
        const core::CodePlace place{*rc::gen::resize(100, rc::gen::inRange(0U, 4U)), frame};
        const std::uint32_t count = *rc::gen::inRange(1U, 1000U);
        raw.frames.push_back(
            {*rc::gen::resize(100, rc::gen::inRange(0U, frame + 1)) - 1, place, place, 1});
        raw.places.push_back(place);
        raw.frame_counts.push_back(count);
        whole += count;
        std::set<std::string> names;
        for (std::uint32_t next = frame; next != root; next = raw.frames[next].parent) {
            const std::uint32_t parent = raw.frames[next].parent;
            if (names.insert(name(next)).second) totals[name(next)] += count;
            if (parent != root && names.insert(name(parent) + name(next)).second)
                calls[name(parent) + name(next)] += count;
        }
    }
    raw.place_counts = raw.frame_counts;

    std::vector<std::string> notes;
    const auto most = *rc::gen::inRange<std::size_t>(0, 70);
    const report::Profile profile = reduce({{0}, raw}, notes, most);
    RC_ASSERT(fault_in(report::Recording{.runs{{}}, .events{{.totals{whole}}}, .profile = profile})
                  .empty());
    for (const report::Function& function : profile.functions)
        RC_ASSERT(function.total[0] == totals.at(function.name));
    RC_ASSERT(profile.calls.size() == calls.size());
    for (const report::Call& call : profile.calls) {
        RC_ASSERT(call.total[0] == calls.at(report::at(profile.functions, call.caller).name +
                                            report::at(profile.functions, call.callee).name));
    }
    for (const report::Frame& frame : profile.frames) whole -= frame.self[0];
    RC_ASSERT(whole == 0 && profile.frames.size() <= 2 * most + 1);
}

RC_GTEST_PROP(PerfMap, AnyTextGivesSymbolsThatAreApart, ()) {
    std::string text;
    for (const std::string& word :
         *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
             "\n", "\n10 ", "\n0x18 ", "8 ", "20 ", "ffffffffffffffff ", "name", "\r", " ", "-")))
        text += word;
    const SymbolTable table = parse_perf_map(text);
    std::uint64_t end = 0;
    for (const Symbol& symbol : table.symbols()) {
        RC_ASSERT(end <= symbol.begin && table.find(symbol.begin) == &symbol);
        end = symbol.end;
    }
}

TEST(Formula, HasAProfileOnlyIfItsPartsAddUp) {
    for (const char* formula : {"a", "a - 2 * (b + c)", "(8 / 2) * a"})
        EXPECT_TRUE(core::is_additive(core::parse_formula(formula).steps)) << formula;
    for (const char* formula : {"a + 1", "a * b", "a / 2", "2 / a"})
        EXPECT_FALSE(core::is_additive(core::parse_formula(formula).steps)) << formula;
}

SampleLog::Record record_of(std::uint32_t type, std::uint16_t misc, SampleLog::Record words) {
    words.insert(words.begin(), std::bit_cast<std::uint64_t>(perf_event_header{type, misc, 0}));
    return words;
}

TEST(SampleLog, FollowsMappingsInTheOrderOfTime) {
    SampleLog log{1, core::ProfileKind::flat};
    log.name_event(5, 0, 1);
    const auto map = [&](std::uint64_t time, std::uint64_t begin, std::uint64_t size,
                         const char* path) {
        std::uint64_t name = 0;
        std::memcpy(&name, path, std::strlen(path));
        log.add(record_of(PERF_RECORD_MMAP, 0, {1, begin, size, 0x1000, name, 1, time, 0}));
    };
    const auto sample = [&](std::uint64_t time, std::uint64_t process, std::uint64_t address) {
        log.add(record_of(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
                          {5, address, process, time, time}));
    };
    sample(20, 1, 0x5100);
    for (const std::uint64_t address : {0x4100U, 0x5100U, 0x6100U}) sample(50, 1, address);
    sample(60, 2, 0x5100);
    log.settle_before(10);
    map(10, 0x4000, 0x3000, "/old");
    log.add(record_of(PERF_RECORD_FORK, 0, {2 + (1ULL << 32U), 0, 30, 1, 30, 0}));
    map(40, 0x5000, 0x1000, "/new");
    log.add(record_of(PERF_RECORD_LOST, 0, {0, 9, 1, 70, 0}));

    const core::Profile profile = log.finish(std::array{std::optional{460.0}});
    EXPECT_THAT(profile.places,
                ElementsAre(core::CodePlace{0, 0x2100}, core::CodePlace{0, 0x1100},
                            core::CodePlace{1, 0x1100}, core::CodePlace{0, 0x3100}));
    EXPECT_THAT(profile.place_counts, ElementsAre(160, 100, 100, 100));
    EXPECT_THAT(profile.notes, ElementsAre(testing::HasSubstr("dropped 9")));
}

}  // namespace
}  // namespace tallis::symbols
