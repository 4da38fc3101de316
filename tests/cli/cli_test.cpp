// The tallis command, as a user runs it.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <nlohmann/json.hpp>

#include <csignal>

#include "shell.hpp"
#include "support/restrictions.hpp"

namespace tallis::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

int exit_status(const Finished& finished) {
    return WIFEXITED(finished.wait_status) ? WEXITSTATUS(finished.wait_status) : -1;
}

std::vector<nlohmann::json> objects_in(const std::string& text) {
    std::vector<nlohmann::json> objects;
    for (const std::string& line : split(text, '\n'))
        if (!line.starts_with('#')) objects.push_back(nlohmann::json::parse(line));
    return objects;
}

bool counts_exactly() {
    return shell("tallis list load-bytes").out.find(" exact ") != std::string::npos;
}

// What must hold whether the command runs natively or translated.
struct Stat : testing::TestWithParam<const char*> {
    void SetUp() override {
        if (GetParam() == std::string{"loads"} && !counts_exactly())
            GTEST_SKIP() << "exact counting is not available here";
    }
    std::string stat = std::string{"tallis stat -e "} + GetParam() + ' ';
};

INSTANTIATE_TEST_SUITE_P(Each, Stat, testing::Values("faults", "loads"),
                         [](const auto& parameter) { return parameter.param; });

TEST_P(Stat, PassesOnArgumentsStreamsAndStatus) {
    const Finished run = shell("echo in | " + stat +
                               R"(sh -c 'cat; printf "<%s>" "$@"; exit 7' sh [a,b] '' -- -e list)");
    EXPECT_EQ(run.out, "in\n<[a,b]><><--><-e><list>");
    EXPECT_THAT(run.err, ContainsRegex("[0-9] +(faults +measured|loads +exact)"));
    EXPECT_EQ(exit_status(run), 7);
}

TEST_P(Stat, TheCommandSeesNothingOfTallis) {
    const auto unusual_signals = [] {
        std::signal(SIGHUP, SIG_IGN);
        sigset_t blocked{};
        sigaddset(&blocked, SIGUSR2);
        sigprocmask(SIG_BLOCK, &blocked, nullptr);
    };
    for (const std::string probe : {"ls /proc/self/fd", "env -u _ -u PWD -u OLDPWD",
                                    "env --list-signal-handling true 2>&1"}) {
        const std::string start = "exec env --ignore-signal=CHLD ";
        const Finished native = shell(start + probe, unusual_signals);
        ASSERT_NE(native.out, "");
        const Finished counted = shell(start + stat + "-o counts -- " + probe, unusual_signals);
        EXPECT_EQ(counted.out, native.out);
        EXPECT_EQ(counted.wait_status, 0);
    }
}

TEST_P(Stat, ReportsAndDiesAsTheCommandDid) {
    for (const auto& [script, signal] : {std::pair{"kill -KILL $$", SIGKILL},
                                         {"kill -INT 0", SIGINT},
                                         {"(kill -TERM $PPID); exec sleep 20", SIGTERM}}) {
        const Finished run = shell("exec " + stat + "-r 3 -x, sh -c 'echo ran; " + script + "'");
        EXPECT_EQ(run.out, "ran\n");
        EXPECT_THAT(run.err, HasSubstr(GetParam()));
        EXPECT_EQ(run.wait_status, signal) << script;
    }
}

TEST_P(Stat, FindsCommandsAsAShellDoes) {
    EXPECT_EQ(shell("echo 'echo $1' > s; chmod +x s; PATH=:$PATH " + stat + "s bare").out,
              "bare\n");
    EXPECT_EQ(exit_status(shell("touch plain; " + stat + "./plain")), 126);
    const Finished broken = shell("echo '#!/nonesuch' > s; chmod +x s; " + stat + "./s");
    EXPECT_EQ(exit_status(broken), 127);
    EXPECT_THAT(broken.err, StartsWith("tallis: cannot run './s'"));
    const Finished missing = shell("echo kept > f; " + stat + "-o f nonesuch; echo $?; cat f");
    EXPECT_EQ(missing.out, "127\nkept\n");
}

TEST_P(Stat, RepeatsAndKeepsTheFirstFailure) {
    const Finished run = shell(stat + "-r3 sh -c 'echo ran; test -e f || { touch f; exit 4; }'");
    EXPECT_EQ(run.out, "ran\nran\nran\n");
    EXPECT_THAT(run.err, HasSubstr("the mean of 3 runs"));
    EXPECT_EQ(exit_status(run), 4);
}

TEST(StatOptions, BadInputNamesItsCauseAndRunsNothing) {
    for (const auto& [options, words] : {std::pair{"-e instrutions", "try instructions"},
                                         {"-e ,", "list is empty"},
                                         {"--method fast", "auto, hardware or exact"},
                                         {"-r 0", "from 1 to"},
                                         {"--stable --seed=-1", "from 0 to"},
                                         {"--stable --cpu-level 5", "from 1 to 4"},
                                         {"--seed 1", "--stable"},
                                         {"--stable --method hardware", "need exact counting"},
                                         {"--per-thread -e faults", "exact events"},
                                         {"-x ''", "separator is empty"},
                                         {"-x, -j", "excludes"},
                                         {"-o no/folder", "cannot open"},
                                         {"--nonesuch", "--nonesuch"}}) {
        const Finished run = shell(std::string{"tallis stat "} + options + " -- echo ran");
        EXPECT_THAT(run.err, HasSubstr(words)) << options;
        EXPECT_EQ(run.out, "") << options;
        EXPECT_EQ(exit_status(run), 125) << options;
    }
    EXPECT_THAT(shell("tallis stat -e faults").err, HasSubstr("no command"));
}

TEST(StatOptions, AnUnavailableEventIsShownWithItsCause) {
    const Finished run = shell("tallis stat -x, --method exact -e cycles -e faults true");
    EXPECT_THAT(run.err, StartsWith("<not supported>,,cycles,0,100.00,,\n"));
    EXPECT_THAT(run.err, ContainsRegex("\n[0-9]+,,faults,.*\n# tallis: cycles: .*PMU.*Fix: "));
    EXPECT_EQ(exit_status(run), 0);
}

TEST(StatOptions, AFullDiskDoesNotLoseTheCounts) {
    const Finished run = shell("tallis stat -je faults -o /dev/full true");
    EXPECT_THAT(run.err, ContainsRegex("counter-value.*\ntallis: cannot write: No space"));
    EXPECT_EQ(exit_status(run), 125);
}

TEST(StatCounts, ChildrenAreIncludedWithOrWithoutPerf) {
    const auto count = [](const char* event, const char* command, void (*prepare)()) {
        return std::stol(shell(std::string{"tallis stat -x, -e "} + event + command, prepare).err);
    };
    const char* sleeps = " sh -c 'for i in 1 2 3 4 5 6 7 8; do sleep 0.01; done'";
    for (void (*prepare)() : {+[] {}, forbid_perf_event_open}) {
        EXPECT_GT(count("faults", sleeps, prepare), 4 * count("faults", " true", prepare));
        EXPECT_GE(count("cs", sleeps, prepare), 16);
    }
}

// With each run of digits as one 9.
std::string shape_of(const std::string& text) {
    std::string shape;
    for (const char letter : text) {
        const bool digit = letter >= '0' && letter <= '9';
        if (!digit || !shape.ends_with('9')) shape += digit ? '9' : letter;
    }
    return shape;
}

struct LikePerf : testing::Test {
    void SetUp() override {
        const Finished run = shell("perf stat -x, -e task-clock true");
        if (run.err.find(",task-clock,") == std::string::npos)
            GTEST_SKIP() << "perf does not count task-clock in both modes here: " << run.err;
    }
};

TEST_F(LikePerf, CsvHasTheSameFields) {
    for (const std::string options : {"-x,", "-x';' -r2"}) {
        const std::string rest =
            " stat " + options +
            " -e task-clock,major-faults -o f true; sed 's/ on .*//; s/[KM]\\//\\//' f";
        EXPECT_EQ(shape_of(shell("tallis" + rest).out), shape_of(shell("perf" + rest).out));
    }
}

TEST_F(LikePerf, JsonHasEveryKeyWithTheSameType) {
    const std::string rest = " stat -j -r2 -e task-clock,faults true";
    const auto ours = objects_in(shell("tallis" + rest).err);
    const auto theirs = objects_in(shell("perf" + rest).err);
    ASSERT_EQ(ours.size(), 2U);
    ASSERT_EQ(theirs.size(), 2U);
    for (std::size_t line = 0; line < ours.size(); ++line) {
        for (const auto& [key, value] : theirs[line].items())
            EXPECT_EQ(ours[line].at(key).type(), value.type()) << key;
        EXPECT_EQ(ours[line].at("unit"), theirs[line].at("unit"));
        EXPECT_EQ(ours[line].at("origin"), "measured");
    }
}

struct ExactStat : testing::Test {
    void SetUp() override {
        if (!counts_exactly()) GTEST_SKIP() << "exact counting is not available here";
    }
};

TEST_F(ExactStat, TimeIsMarkedAndGivesNoRate) {
    const std::string table = shell("tallis stat --method exact true").err;
    EXPECT_THAT(table, ContainsRegex("task-clock +measured, perturbed\n"));
    EXPECT_THAT(table, ContainsRegex("[0-9] +instructions +exact\n"));
    EXPECT_THAT(table, Not(HasSubstr("/sec")));
}

TEST_F(ExactStat, ThreadsAddUpToTheTotal) {
    auto rows = objects_in(shell("tallis stat -j --per-thread -e loads sh -c '(:); (:); :'").err);
    ASSERT_EQ(rows.size(), 4U);
    const auto value = [](const nlohmann::json& row) {
        return std::stol(row.at("counter-value").get<std::string>());
    };
    EXPECT_THAT(rows[0].at("thread").get<std::string>(), StartsWith("sh-"));
    EXPECT_EQ(rows[3].at("thread"), "total");
    EXPECT_EQ(value(rows[0]) + value(rows[1]) + value(rows[2]), value(rows[3]));
}

TEST_F(ExactStat, StableWarnsAndRepeats) {
    const Finished run = shell("tallis stat --stable --cpu-level 1 -r3 -x, -e instructions true");
    EXPECT_THAT(run.err, ContainsRegex("^# tallis: .*predictable\n[0-9]+,,instructions,0.00%,"));
}

TEST(List, WhatItShowsCounts) {
    std::string exact;
    std::string script;
    for (const nlohmann::json& event : objects_in(shell("tallis list -j").out)) {
        const auto name = event.at("event").get<std::string>();
        if (event.at("origin") == "exact")
            exact += name + ',';
        else
            script += "tallis stat -x, -e " + name + " true;";
    }
    if (!exact.empty()) script += "tallis stat -x, -e " + exact + " true";
    const std::string counts = shell(script).err;
    EXPECT_THAT(counts, HasSubstr(",duration_time,"));
    EXPECT_THAT(counts, Not(ContainsRegex("<not|tallis:")));
}

TEST(List, ExplainsTheRest) {
    EXPECT_THAT(shell("tallis list papi_ca_snp").out, StartsWith("1 cannot be counted here"));
    EXPECT_THAT(shell("tallis list --all --method exact tot_cyc").out,
                ContainsRegex("^Not available: .*PMU.*Fix: .*\n  PAPI_TOT_CYC"));
    EXPECT_EQ(exit_status(shell("tallis list nonesuch")), 125);
}

TEST(Doctor, NamesWhatBlocksPerf) {
    const Finished run = shell("tallis doctor", forbid_perf_event_open);
    EXPECT_THAT(run.out,
                ContainsRegex("no +Hardware counters\n[^\n]*perf_event_open[^\n]*\n +Fix: "));
    EXPECT_THAT(run.out, ContainsRegex("yes +Times"));
    EXPECT_EQ(exit_status(run), counts_exactly() ? 0 : 1);
}

}  // namespace
}  // namespace tallis::test
