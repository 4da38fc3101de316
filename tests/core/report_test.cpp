// The output formats, on made-up results.
#include <gmock/gmock.h>

#include "report/formats.hpp"

namespace tallis::report {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

core::Result result(const char* name, std::int64_t value, Origin origin = Origin::measured) {
    return {.reading{.name = name, .value = value, .origin = origin}};
}

Summary summary_of(const std::vector<core::Result>& results) {
    Summary summary;
    summary.add_run(results, 4ms);
    return summary;
}

TEST(Report, LargeCountsKeepEveryDigit) {
    const Summary summary = summary_of({result("instructions", INT64_MAX, Origin::exact)});
    EXPECT_EQ(separated_values(summary, ","),
              "9223372036854775807,,instructions,4000000,100.00,,\n");
    EXPECT_THAT(json_lines(summary), HasSubstr("\"9223372036854775807.000000\""));
    EXPECT_THAT(table(summary), HasSubstr("9,223,372,036,854,775,807"));
}

TEST(Report, RatesComeOnlyFromUnperturbedValues) {
    std::vector results{result("task-clock", 2'000'000), result("faults", 50)};
    EXPECT_EQ(separated_values(summary_of(results), ";"),
              "2.00;msec;task-clock;4000000;100.00;0.500;CPUs utilized\n"
              "50;;faults;4000000;100.00;25.000;K/sec\n");
    results[0].reading.perturbed = true;
    EXPECT_EQ(separated_values(summary_of(results), ";"),
              "2.00;msec;task-clock;4000000;100.00;;perturbed\n50;;faults;4000000;100.00;;\n");
}

TEST(Report, ANumberThatHoldsTheSeparatorIsQuoted) {
    Summary summary = summary_of({result("task-clock", 2'000'000)});
    summary.time = 1500ms;
    EXPECT_EQ(separated_values(summary, "."),
              R"("1.500000000"."2.00".msec.task-clock.4000000."100.00"."0.500".CPUs utilized)"
              "\n");
    EXPECT_EQ(separated_values(summary, " "),
              "1.500000000 2.00 msec task-clock 4000000 100.00 0.500 \"CPUs utilized\"\n");
}

TEST(Report, InstructionsPerCycleNeedTheSameModes) {
    EXPECT_THAT(table(summary_of({result("cycles", 100), result("instructions", 250)})),
                HasSubstr("2.500 insn per cycle"));
    EXPECT_FALSE(
        summary_of({result("cycles:k", 100), result("instructions", 250)}).totals[1].metric);
}

TEST(Report, APartialValueAppearsOnlyWithItsLabel) {
    core::Result partial = result("loads", 1234, Origin::exact);
    partial.reading.incomplete = true;
    partial.reading.missed = "lost";
    Summary summary = summary_of({partial});
    EXPECT_EQ(separated_values(summary, ","), "<not counted>,,loads,4000000,100.00,,\n");
    EXPECT_THAT(json_lines(summary), HasSubstr(R"("counter-value" : "<not counted>")"));
    EXPECT_THAT(table(summary), HasSubstr("incomplete (1,234 seen)"));
    summary.add_run(std::vector{result("loads", 2000, Origin::exact)}, 4ms);
    EXPECT_THAT(summary.notes(), testing::ElementsAre("loads: incomplete: lost"));
}

TEST(Report, RepeatsGiveTheMeanAndItsStandardError) {
    Summary summary{.repeated = true};
    for (const int value : {90, 100, 110}) summary.add_run(std::vector{result("cs", value)}, 1ms);
    EXPECT_EQ(separated_values(summary, ","), "100,,cs,5.77%,1000000,100.00,,\n");
}

TEST(Report, AThreadsNameStaysText) {
    Summary summary{.per_thread = true};
    summary.add_thread({7, "=a,\"b\"\n\xff", {result("loads", 1, Origin::exact)}}, 1ms);
    EXPECT_EQ(separated_values(summary, ","),
              "\"'=a,\"\"b\"\"?\xff-7\",1,,loads,1000000,100.00,,\n");
    EXPECT_THAT(json_lines(summary), HasSubstr("{\"thread\" : \"=a,\\\"b\\\"\\n\uFFFD-7\", "));
}

}  // namespace
}  // namespace tallis::report
