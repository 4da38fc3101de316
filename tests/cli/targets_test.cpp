// What `tallis stat` counts and when, and its metric groups. tests/emulated counts whole CPUs.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include "cli/shell.hpp"

namespace tallis::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

std::vector<std::vector<std::string>> rows_of(const Finished& run) {
    EXPECT_EQ(run.wait_status, 0) << run.err;
    std::vector<std::vector<std::string>> rows;
    for (const std::string& line : split(run.err, '\n'))
        if (!line.empty() && line[0] != '#') rows.push_back(split(line, ','));
    return rows;
}

bool counts(const std::string& event) {
    return shell("tallis stat -x, -e " + event + " true").err.find("<not") == std::string::npos;
}

struct Targets : testing::Test {
    void SetUp() override {
        if (!counts("perf:::page-faults")) GTEST_SKIP() << "perf_event_open is not available here";
    }
};

TEST_F(Targets, AProcessIsCountedWithItsChildrenUntilItEndsAndAThreadAlone) {
    const auto faults = [](const std::string& option) {
        // The first interval's line shows that counting has begun.
        const Finished run = shell(
            "mkfifo go; sh -c 'read line < go; for i in $(seq 30); do /bin/true; done' & "
            "target=$!\n"
            "tallis stat -x, -e page-faults -I 20 -o counts " +
            option +
            " $target &\n"
            "until grep -qs page-faults counts; do sleep 0.01; done; echo > go; wait; cat counts "
            ">&2");
        long total = 0;
        for (const auto& row : rows_of(run)) total += std::stol(row.at(1));
        return total;
    };
    const long thread = faults("-t");
    EXPECT_GT(thread, 0);
    EXPECT_GT(faults("-p"), thread + 30 * 20);
}

// The target runs `work` once counting has begun, and then lives on.
std::vector<std::string> switches_during(const std::string& option, const std::string& work) {
    return rows_of(shell("mkfifo go over idle; bash -c 'exec 3<> idle; echo > over; read < go; " +
                         work +
                         "; echo > over; read -u 3' & target=$!; read line < over\n"
                         "tallis stat -x, -e usage:::context-switches " +
                         option + " $target -- sh -c 'echo > go; read line < over'; kill $target"))
        .at(0);
}

TEST_F(Targets, SwitchesOfLiveThreadsNeedNoPrivilege) {
    for (const char* option : {"-t", "-p"}) {
        const auto switches = [&](const std::string& sleeps) {
            const std::string work = "for i in {1.." + sleeps + "}; do read -t 0.005 -u 3; done";
            return std::stol(switches_during(option, work).at(0));
        };
        EXPECT_GE(switches("100"), 90) << option;
        EXPECT_LT(switches("1"), 50) << option;
    }
}

TEST_F(Targets, SwitchesAreWithheldOnceProcLacksSomeOfThem) {
    EXPECT_EQ(switches_during("-p", "/bin/sleep 0.01").at(0), "<not counted>");
    EXPECT_GT(std::stol(switches_during("-t", "/bin/sleep 0.01").at(0)), 0);
    for (const std::string option : {"-t", "-p"}) {
        const Finished run =
            shell("sleep 100 & tallis stat -x, -e usage:::cs " + option +
                  " $! -- sh -c \"kill $!; while grep -qs ') [^Z]' /proc/$!/stat; do :; done\"");
        EXPECT_EQ(rows_of(run).at(0).at(0), "<not counted>") << option;
        EXPECT_THAT(run.err, HasSubstr("began or ended"));
    }
}

TEST_F(Targets, ATimeoutEndsTheCommandAndStillReports) {
    const auto rows = rows_of(shell("tallis stat -x, -e duration_time --timeout 50 sleep 100"));
    EXPECT_GE(std::stol(rows.at(0).at(0)), 50'000'000);
    EXPECT_THAT(shell("sleep 100 & tallis stat -e page-faults -p $! --timeout 20; kill $!").err,
                ContainsRegex("Counts for process [0-9]+:"));
}

TEST_F(Targets, ADelayLeavesOutTheBeginningOrSaysThatNothingWasLeft) {
    const std::string stat = "tallis stat -x, -e page-faults -D ";
    const auto after = rows_of(shell(stat + "500 --timeout 20 sleep 100"));
    EXPECT_LT(std::stol(after.at(0).at(0)),
              std::stol(rows_of(shell(stat + "0 sleep 0")).at(0).at(0)));
    const Finished early = shell(stat + "100000 true");
    EXPECT_EQ(rows_of(early).at(0).at(0), "<not counted>");
    EXPECT_THAT(early.err, HasSubstr("shorter --delay"));
}

TEST_F(Targets, WhatIsKnownOnlyAtTheEndHasNoIntervals) {
    const Finished run = shell("tallis stat -j -e user_time,task-clock -I 10 sleep 0.05");
    EXPECT_THAT(run.err, ContainsRegex(
                             R"(\{"interval" : 0\.[0-9]{9}, "counter-value" : "<not supported>")"));
    EXPECT_THAT(run.err, HasSubstr("only once the command has ended"));
}

TEST(Intervals, ExactOnesAddUpToTheWholeRun) {
    if (!counts("exact:::instructions")) GTEST_SKIP() << "exact counting is not available here";
    const auto total = [](const std::string& options, std::size_t field) {
        const auto rows =
            rows_of(shell("cd /; env -i $(command -v tallis) stat -x, --stable -e instructions " +
                          options + " /usr/bin/awk 'BEGIN { while (i < 3000000) i++ }'"));
        long sum = 0;
        for (const auto& row : rows) sum += std::stol(row.at(field));
        return std::pair{sum, rows.size()};
    };
    const auto [sum, intervals] = total("-I 5", 1);
    EXPECT_GT(intervals, 1);
    EXPECT_EQ(sum, total("", 0).first);
}

TEST(Groups, WorkWithExactCountingAndComeFromTheUsersFiles) {
    if (!counts("exact:::instructions")) GTEST_SKIP() << "exact counting is not available here";
    const auto rows =
        rows_of(shell("mkdir mine; printf 'half = 0.5 * Loads / loads\\r\\n' > mine/Own.txt\n"
                      "TALLIS_GROUPS=mine tallis stat -x, --method exact -e '{loads,stores}' -M "
                      "own,BRANCH -M ./mine/Own.txt true"));
    std::map<std::string, std::string> metrics;
    for (const auto& row : rows)
        if (row.at(0).empty()) metrics[row.at(6)] = row.at(5);
    EXPECT_EQ(metrics["half"], "0.5");
    EXPECT_NEAR(std::stod(metrics["branch rate"]), 0.2, 0.1);
    EXPECT_EQ(metrics["branch misprediction ratio"], "<not supported>");
    EXPECT_THAT(shell("tallis list --groups flops_dp").out, HasSubstr("DP rate [MFLOP/s]"));
}

TEST(Groups, OneWithoutEventsIsStillReported) {
    EXPECT_THAT(shell("echo 'two = 2 * seconds / seconds' > g; tallis stat -x, -M ./g true").err,
                HasSubstr(",2,two\n"));
}

TEST(Groups, AFileInUtf16IsNamedAsSuch) {
    EXPECT_THAT(shell(R"(printf '\377\376a\0=\0b\0' > g; tallis stat -M ./g true)").err,
                HasSubstr("save it as UTF-8"));
}

TEST(Details, AddCacheEventsLevelByLevel) {
    EXPECT_EQ(rows_of(shell("tallis stat -x, -e task-clock -d true")).size(), 5);
    EXPECT_EQ(rows_of(shell("tallis stat -x, -e task-clock -ddd true")).size(), 13);
}

TEST(StartUp, NoLibraryIsLoadedFromTheCurrentFolder) {
    EXPECT_EQ(shell("echo junk > libm.so.6; tallis --version").wait_status, 0);
}

TEST(TargetOptions, BadInputNamesItsCause) {
    for (const auto& [arguments, cause] : {std::pair{"stat -p 999999999", "no process 999999999"},
                                           {"stat -p 1-9", "--pid is '1-9'"},
                                           {"stat -C 60000 true", "CPU 60000 is not online"},
                                           {"stat -A true", "add -a or -C"},
                                           {"stat -G no/such true", "no cgroup 'no/such'"},
                                           {"stat -G a,b -e cycles true", "one event each"},
                                           {"stat -M nothing true", "unknown metric group"},
                                           {"stat -I 0 true", "--interval-print is '0'"},
                                           {"stat -e '{cycles' true", "never closed"},
                                           {"pmc decode 0x1g", "not a 64-bit word"},
                                           {"pmc info -C 60000", "cannot run on CPU"}}) {
        const Finished run = shell(std::string{"tallis "} + arguments);
        EXPECT_EQ(WEXITSTATUS(run.wait_status), 125) << arguments;
        EXPECT_THAT(run.err, HasSubstr(cause));
    }
}

}  // namespace
}  // namespace tallis::test
