// Metric groups: their files, their arithmetic, and when a metric is withheld.
#include <gtest/gtest.h>

#include "core/description.hpp"
#include "report/formats.hpp"
#include "report/metric_rows.hpp"
#include "sources/registry.hpp"
#include "support/matchers.hpp"

namespace tallis::report {
namespace {

using namespace std::chrono_literals;
using test::fails_with;
using testing::HasSubstr;

core::Result result(const char* name, std::int64_t value, Origin origin = Origin::measured) {
    return {.reading{.name = name, .value = value, .origin = origin}};
}

Summary summary_of(const char* groups, const std::vector<core::Result>& results,
                   bool translated = false) {
    Summary summary{.translated = translated};
    summary.add_run(results, 500ms);
    add_metrics(summary, metrics_of(groups));
    return summary;
}

std::vector<double> values_of(const Summary& summary) {
    std::vector<double> values;
    for (const MetricRow& metric : summary.metrics) values.push_back(metric.value);
    return values;
}

TEST(Metrics, EveryBuiltInGroupNamesKnownEvents) {
    for (const MetricGroup& group : metric_groups()) {
        for (const MetricFormula& metric : group.metrics) {
            for (const std::string& input : metric.inputs()) {
                if (input == elapsed_term) continue;
                EXPECT_NO_THROW(describe(sources::catalogue(), input, {})) << input;
            }
        }
    }
}

TEST(Metrics, TopDownSharesAddUpAndAGroupNamedTwiceCountsOnce) {
    const Summary summary =
        summary_of("tma, TopdownL1,",
                   {result("pipeline-slots", 1000), result("retiring-slots", 400, Origin::scaled),
                    result("bad-speculation-slots", 100), result("frontend-bound-slots", 200),
                    result("backend-bound-slots", 300)});
    EXPECT_THAT(values_of(summary), testing::ElementsAre(40, 10, 20, 30));
    EXPECT_EQ(summary.metrics[0].origin, Origin::scaled);
    EXPECT_THAT(separated_values(summary, ","), HasSubstr("\n,,,,,40,retiring [%]\n"));
}

TEST(Metrics, ARateNeedsANativeRunButARatioDoesNot) {
    const std::vector results{result("double-operations", 3'000'000, Origin::exact),
                              result("instructions", 6'000'000, Origin::exact)};
    EXPECT_THAT(values_of(summary_of("FLOPS_DP", results)),
                testing::Pointwise(testing::DoubleEq(), {0.003, 6.0, 0.5}));
    const Summary translated = summary_of("FLOPS_DP", results, true);
    EXPECT_EQ(translated.metrics[1].state, State::incomplete);
    EXPECT_EQ(translated.metrics[2].origin, Origin::exact);
    EXPECT_THAT(json_lines(translated),
                HasSubstr(R"("metric-value" : null, "metric-unit" : "DP rate [MFLOP/s]")"));
}

TEST(Metrics, AMissingInputOrAZeroDivisorGivesNoNumber) {
    std::vector results{result("instructions", 10), result("cycles", 0)};
    EXPECT_EQ(summary_of("IPC", results).metrics[0].note, "divides by zero");
    results[1].refusal.emplace();
    EXPECT_THAT(separated_values(summary_of("IPC", results), ","),
                HasSubstr(",<not supported>,cycles per instruction"));
}

TEST(Metrics, AFileAsUsersSaveItIsReadAndABadOneIsNamed) {
    const MetricGroup group = parse_group(
        "\xEF\xBB\xBF# mine\r\nNames : a,, B\r\n\r\n x [%] = 0.5 * cpu/event=1/u / Seconds \r\n",
        "f");
    EXPECT_THAT(group.names, testing::ElementsAre("a", "B"));
    EXPECT_THAT(group.metrics[0].inputs(), testing::ElementsAre("cpu/event=1/u", "seconds"));
    EXPECT_THAT([] { parse_group("cycles", "f"); },
                fails_with(Status::invalid, "'f' has the line 'cycles'"));
    EXPECT_THAT([] { parse_group("x = a +", "f"); },
                fails_with(Status::invalid, "in the group 'f'"));
    EXPECT_THAT([] { parse_group("", "f"); }, fails_with(Status::invalid, "no metric"));
    EXPECT_THAT([] { metrics_of("FLOP_DP"); }, fails_with(Status::unknown_event, "FLOPS_DP"));
}

}  // namespace
}  // namespace tallis::report
