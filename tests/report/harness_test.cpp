// The budgets for GoogleTest, and the counters for Google Benchmark.
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include <tallis/benchmark.hpp>
#include <tallis/gtest.hpp>

namespace tallis::test {
namespace {

using testing::HasSubstr;

void multiply(int times) {
    volatile double product = 1;
    while (times-- > 0) product = product * 1.0001;
}

TEST(Budget, HoldsUpToItsLimitAndNoFurther) {
    TALLIS_ASSERT_BUDGET("fp-operations", 100, multiply(100));
    EXPECT_NONFATAL_FAILURE(TALLIS_EXPECT_BUDGET("fp-operations", 100, multiply(101)),
                            "fp-operations is 101 (exact), over its budget of 100");
}

TEST(Budget, FailsOnWhatItCannotVouchFor) {
    const auto failure = [](const std::vector<Budget>& budgets) -> std::string {
        const testing::AssertionResult result = within_budget(budgets, [] { multiply(1); });
        return result ? "" : result.message();
    };
    EXPECT_EQ(failure({{"system-calls", 0}, {"fp-operations", 1}}), "");
    EXPECT_THAT(failure({{"instrucions", 1000}}), HasSubstr("instructions"));
    EXPECT_THAT(failure({{"loads", 1000}, {"duration_time", INT64_MAX}}), HasSubstr("perturbed"));
    EXPECT_THAT(failure({{"loads,stores", 1000}}), HasSubstr("one event in each"));
}

struct Runs : benchmark::BenchmarkReporter, std::vector<benchmark::BenchmarkReporter::Run> {
    bool ReportContext(const Context& /*context*/) override { return true; }
    void ReportRuns(const std::vector<Run>& runs) override {
        insert(end(), runs.begin(), runs.end());
    }
};

void multiplying(benchmark::State& state) {
    run_benchmark(state, {state.range(0) != 0 ? "fp-operations" : "no-such-event"},
                  [] { multiply(7); });
}
BENCHMARK(multiplying)->Arg(1)->Arg(0)->Iterations(5000)->Threads(2);

TEST(Benchmark, HasCountersForOneCallOrAnError) {
    Runs runs;
    benchmark::RunSpecifiedBenchmarks(&runs, "multiplying");
    ASSERT_EQ(runs.size(), 2);
    EXPECT_EQ(runs[0].counters.at("fp-operations/exact").value, 7);
    EXPECT_THAT(runs[1].error_message, HasSubstr("no-such-event"));
}

}  // namespace
}  // namespace tallis::test
