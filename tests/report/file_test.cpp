// The result file and the journal under random damage, and the arithmetic behind the views.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <filesystem>

#include "cli/timeline.hpp"
#include "core/text.hpp"
#include "report/aligned.hpp"
#include "report/compare/comparison.hpp"
#include "report/file/journal.hpp"
#include "report/file/json.hpp"
#include "report/file/storage.hpp"
#include "report/text.hpp"
#include "report/views/views.hpp"

namespace tallis::report {
namespace {

const Recording& sample() {
    static const Recording recording = load(TALLIS_SOURCE_DIR "/tests/report/version-1.json");
    return recording;
}

// Anything but an Error fails the test, and so does a fault under the sanitizers.
template <typename Work>
bool is_refused(Work work) {
    try {
        work();
        return false;
    } catch (const Error& error) {
        RC_ASSERT(*error.what() != '\0');
        return true;
    }
}

void show_in_every_way(const Recording& recording) {
    const ViewOptions all{.parts{Part::totals, Part::regions, Part::functions, Part::lines,
                                 Part::inlined, Part::calls, Part::timeline}};
    for (const auto view : {table_view, source_view, callgrind_view, folded_view, perfetto_view,
                            csv_view, bencher_view, html_view})
        is_refused([&] { view(recording, all); });
    is_refused([&] { comparison_text(compare(sample(), recording), {}, {}); });
}

RC_GTEST_PROP(ResultFile, KeepsEveryCountAndName, (std::int64_t count, std::uint64_t seed)) {
    Recording recording{.command{*rc::gen::container<std::string>(rc::gen::inRange<char>(0, 127))},
                        .stable = Stable{3, seed},
                        .runs{{}},
                        .events{{.origin = Origin::scaled, .coverage = 1.0 / 3, .totals{count}}}};
    const Recording read = from_json(to_json(recording), "");
    RC_ASSERT(read.command == recording.command);
    RC_ASSERT(bool{read.events == recording.events && read.stable == recording.stable});
}

RC_GTEST_PROP(ResultFile, WithAnyNumberChangedIsRefusedOrShown, ()) {
    std::string text = to_json(sample());
    const std::size_t begin = text.find_first_of(
        "0123456789", *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size() - 20)));
    text.replace(
        begin, text.find_first_not_of("0123456789", begin) - begin,
        *rc::gen::element<std::string>("0", "1", "-1", "-7", "99", "2147483647", "null", "[]",
                                       "4611686018427387000", "9223372036854775807", "1e999"));
    Recording recording;
    if (!is_refused([&] { recording = from_json(text, ""); })) show_in_every_way(recording);
}

RC_GTEST_PROP(ResultFile, CutAnywhereIsCalledTruncated, ()) {
    const std::string text = to_json(sample());
    const auto size = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, text.size() - 1));
    EXPECT_THAT([&] { from_json(text.substr(0, size), ""); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("is truncated")));
}

TEST(ResultFile, HostileJsonIsRefused) {
    const std::string head = R"({"format":"tallis-result","version":1,"tallis":)";
    for (const std::string& rest :
         {std::string(1'000'000, '['), std::string{"1e-99999999999}"}, std::string{"\"\xF0\x9F"},
          std::string{"\"\\ud83d"}, std::string{"\"\"}\0", 4}})
        EXPECT_THROW(from_json(head + rest, ""), Error);
}

RC_GTEST_PROP(Journal, WithAnyByteChangedIsRefusedOrShown, (char byte)) {
    static const std::string whole = [] {
        Journal journal{testing::TempDir()};
        journal.describe({.regions = Regions{.events{{.name = "loads"}}}});
        for (Index parent = none; parent < 3; ++parent) journal.add_region(parent, "name").open = 1;
        std::string bytes = core::read_file(journal.path()).value();
        std::filesystem::remove(journal.path());
        return bytes;
    }();
    RC_ASSERT(read_journal(whole, "").regions->rows.size() == 4U);
    std::string bytes = whole;
    bytes[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, 1200))] = byte;
    Recording recording;
    if (!is_refused([&] { recording = read_journal(bytes, ""); })) show_in_every_way(recording);
}

RC_GTEST_PROP(Limit, AnyTextIsRefusedOrUsable, ()) {
    const auto text =
        *rc::gen::container<std::string>(rc::gen::elementOf(std::string{"e@=%1.-+ "}));
    Limit limit;
    RC_ASSERT(is_refused([&] { limit = parse_limit(text); }) ||
              (limit.amount >= 0 && !limit.event.empty()));
}

// The expected margins are from tables of Student's t.
TEST(Estimate, HasTheMarginsOfStudentAndWelch) {
    const Counts five{1000, 1100, 900, 1050, 950};
    EXPECT_NEAR(mean_of(five).margin.value(), 2.776 * 35.355, 0.1);
    EXPECT_NEAR(difference_of(five, five).margin.value(), 2.306 * 50, 0.1);
    EXPECT_FALSE(difference_of(five, Counts{7}).margin);
    EXPECT_EQ(mean_of(Counts{INT64_MAX}).value, INT64_MAX);
}

TEST(ShortName, DropsArgumentsAndKeepsOperators) {
    EXPECT_EQ(short_name("f<a<b>>::operator<<(c<d>&) const", 31), "f<...>::operator<<(...) const");
    EXPECT_EQ(short_name("(anonymous namespace)::g()", 1), "(anonymous namespace)::g()");
    EXPECT_EQ(short_name("a > b <c>", 1), "a > b <c>");
}

TEST(Aligned, CountsCharactersAndNotBytes) {
    const std::vector<Cells> rows{{"größe", "1"}, {"size", "2"}};
    EXPECT_EQ(aligned(rows, "lr"), "größe  1\nsize   2\n");
}

TEST(Timeline, ScalesEachIntervalByItsOwnShare) {
    const auto total = [](std::int64_t count, std::uint64_t running_ms, double enabled_ms) {
        const double coverage = static_cast<double>(running_ms) / enabled_ms;
        return std::vector<core::Result>{
            {{.value = std::llround(static_cast<double>(count) / coverage), .coverage = coverage},
             running_ms * 1'000'000}};
    };
    const Interval second = cli::interval_between(total(500, 5, 10), total(800, 6, 20), {});
    EXPECT_NEAR(static_cast<double>(second.counts[0].value()), 3000, 5);
    EXPECT_NEAR(second.coverage[0], 0.1, 1e-9);
    EXPECT_FALSE(cli::interval_between(total(800, 6, 20), total(800, 6, 30), {}).counts[0]);
}

}  // namespace
}  // namespace tallis::report
