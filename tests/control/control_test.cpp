// The library's calls that control a job, the messages beneath them, and sums over periods.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <tallis/job.hpp>

#include <cstdio>
#include <random>

#include "control/job_counters.hpp"
#include "control/messages.hpp"
#include "core/fake_source.hpp"
#include "support/matchers.hpp"

namespace tallis::control {
namespace {

using namespace std::chrono_literals;
using test::fails_with;

// It ends when its standard input is closed.
auto start_job(const std::string& name, const std::string& events) {
    const std::string command = TALLIS_BUILD_DIR "/bin/tallis stat --paused --name " + name +
                                " -e " + events +
                                " " TALLIS_BUILD_DIR "/tests/control/piped_job >/dev/null 2>&1";
    return std::unique_ptr<FILE, int (*)(FILE*)>{popen(command.c_str(), "we"), pclose};
}

std::string unique_name() {
    return "api-" + std::to_string(getpid());
}

TEST(Job, IsProgrammedStartedStoppedAndRead) {
    const auto process = start_job(unique_name(), "duration_time");
    Job job{unique_name(), 30s};
    job.set({"duration_time", "usage:::duration_time"});
    EXPECT_EQ(job.read().size(), 2);
    EXPECT_EQ(job.read()[1].value, 0);
    job.start();
    job.stop();
    const Reading time = job.read()["duration_time"];
    EXPECT_GT(time.value, 0);
    EXPECT_EQ(time.unit, "ns");

    std::array<std::int64_t, 2> values{};
    EXPECT_EQ(tallis_job_read(job.handle(), values.data(), 2), TALLIS_OK);
    EXPECT_THAT(values, testing::Each(time.value));
    EXPECT_EQ(tallis_job_read(job.handle(), values.data(), 1), TALLIS_INVALID);
    EXPECT_THAT([&] { job.set({"no-such"}); }, fails_with(Status::unknown_event, "no-such"));
    job.reset();
    EXPECT_EQ(job.read()[0].value, 0);

    const std::vector<JobInfo> jobs = list_jobs();
    const auto listed = std::ranges::find(jobs, unique_name(), &JobInfo::name);
    ASSERT_NE(listed, jobs.end());
    EXPECT_EQ(listed->state, JobState::stopped);
    EXPECT_EQ(listed->events, "duration_time,usage:::duration_time");
    job.destroy();
    EXPECT_THAT([&] { job.start(); }, fails_with(Status::no_job, "destroyed"));
}

TEST(Job, AHandleNeverPassesToALaterJobOfTheSameName) {
    auto process = start_job(unique_name(), "duration_time");
    Job earlier{unique_name(), 30s};
    process.reset();
    process = start_job(unique_name(), "duration_time");
    Job later{unique_name(), 30s};
    EXPECT_THAT([&] { static_cast<void>(earlier.read()); }, fails_with(Status::no_job, "ended"));
    EXPECT_TRUE(later.read().complete());
}

TEST(Job, AnEventThatCannotBeCountedIsNeverAZero) {
    const auto process = start_job(unique_name(), "duration_time:k");
    Job job{unique_name(), 30s};
    std::int64_t value = 0;
    EXPECT_EQ(tallis_job_read(job.handle(), &value, 1), TALLIS_INCOMPLETE);
    EXPECT_EQ(value, -1);
    EXPECT_THAT([&] { job.read()[0]; }, fails_with(Status::incomplete, "drop the modifier"));
}

TEST(Job, FailuresKeepErrnoAndSayWhy) {
    tallis_job* job = nullptr;
    errno = EDOM;
    EXPECT_EQ(tallis_job_open("no-such-job", 0, &job), TALLIS_NO_JOB);
    EXPECT_EQ(errno, EDOM);
    EXPECT_THAT(tallis_job_error(job), testing::HasSubstr("there is no job"));
    EXPECT_EQ(tallis_job_start(job), TALLIS_NO_JOB);
    tallis_job_close(job);
    EXPECT_EQ(tallis_job_start(nullptr), TALLIS_INVALID);
    EXPECT_FALSE(Readings{tallis_job_take_snapshot(nullptr)}.complete());
}

TEST(JobCounters, ScaledPeriodsAddUpAndAMissLastsUntilTheReset) {
    const test::FakeSource source{"fake", Method::hardware, {"a"}};
    const core::Catalogue catalogue{{&source}};
    core::EventSet events{catalogue, {.target{.multiplex = true}, .method = Method::hardware}};
    events.add("a");
    events.start();
    JobCounters job{catalogue, events, "", false};
    const auto after = [&](core::Sample now, Action action) {
        source.counters["a"] = now;
        job.answer({action});
        return job.answer({Action::read}).results.at(0).reading;
    };
    after({10, 100, 100, nullptr}, Action::stop);
    after({500, 200, 150, nullptr}, Action::start);
    const Reading scaled = after({520, 500, 250, nullptr}, Action::stop);
    EXPECT_EQ(scaled.value, 10 + 3 * 20);
    EXPECT_EQ(scaled.origin, Origin::scaled);
    EXPECT_DOUBLE_EQ(scaled.coverage, 0.5);

    const core::Reason lost{"lost", ""};
    after({520, 500, 250, nullptr}, Action::start);
    EXPECT_TRUE(after({530, 600, 350, &lost}, Action::stop).incomplete);
    EXPECT_TRUE(after({540, 700, 450, nullptr}, Action::start).incomplete);
    const Reading fresh = after({550, 800, 550, nullptr}, Action::reset);
    EXPECT_FALSE(fresh.incomplete);
    EXPECT_EQ(fresh.origin, Origin::measured);
}

TEST(Messages, ARequestComesBackWholeAndNoPartOfItPassesForOne) {
    EXPECT_TRUE(rc::check([](std::string events, bool model) {
        std::erase(events, '\0');
        const Request request{static_cast<Action>(*rc::gen::inRange(0, 7)), events, model};
        const std::string bytes = encode(request);
        RC_ASSERT(decode_request(bytes) == request);
        for (std::size_t size = 0; size < bytes.size(); ++size)
            RC_ASSERT(!decode_request(bytes.substr(0, size)));
    }));
}

TEST(Messages, AMangledReplyIsRefusedOrIsSound) {
    const std::string bytes =
        encode(Reply{.subject = "a\x1b[2J",
                     .results = {{.reading{"loads", INT64_MIN, "", Origin::scaled, 1.0 / 3}},
                                 {.refusal = core::Refusal{Status::forbidden, "cause", "fix"}}}});
    const Reply whole = decode_reply(bytes).value_or(Reply{});
    EXPECT_EQ(whole.subject, "a?[2J");
    EXPECT_EQ(whole.results.at(0).reading.value, INT64_MIN);
    EXPECT_EQ(whole.results.at(0).reading.coverage, 1.0 / 3);
    EXPECT_EQ(whole.results.at(1).refusal, (core::Refusal{Status::forbidden, "cause", "fix"}));

    std::minstd_rand random;
    int refused = 0;
    for (int round = 0; round < 5000; ++round) {
        std::string mangled = bytes;
        mangled.replace(random() % bytes.size(), random() % 3, random() % 12,
                        "\0-019.nx"[random() % 8]);
        try {
            for (const core::Result& result : decode_reply(mangled).value_or(Reply{}).results) {
                EXPECT_LE(result.reading.origin, Origin::modelled);
                EXPECT_LE(result.reading.coverage, 1);
            }
        } catch (const Error&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace tallis::control
