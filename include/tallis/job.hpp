// Controls the counters of a job that `tallis stat --name` runs: a header over job.h.
#pragma once

#include <tallis/job.h>
#include <tallis/tallis.hpp>

#include <algorithm>
#include <chrono>
#include <climits>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tallis {

// Members throw Error; with Status::no_job once the job has ended. Letting go of this object leaves
// the job and its counters as they are.
class Job {
public:
    // "JOB" or "USER/JOB". It waits up to `wait` for the job to appear.
    explicit Job(const std::string& name, std::chrono::milliseconds wait = {}) {
        const auto wait_ms = std::clamp<std::int64_t>(wait.count(), 0, UINT_MAX);
        tallis_job* opened = nullptr;
        const tallis_status status =
            tallis_job_open(name.c_str(), static_cast<unsigned>(wait_ms), &opened);
        job_.reset(opened);
        check(status);
    }

    // Whether `set` may choose modelled events; the default is TALLIS_MODEL.
    void set_modelling(bool allowed) { check(tallis_job_set_modelling(handle(), allowed)); }
    // Replaces the events, stopped and at 0.
    void set(const std::vector<std::string>& events) {
        std::string list;
        for (const std::string& event : events) list.append(event).push_back(',');
        check(tallis_job_set(handle(), list.c_str()));
    }
    void set(std::initializer_list<std::string_view> events) {
        set(std::vector<std::string>(events.begin(), events.end()));
    }
    void start() { check(tallis_job_start(handle())); }
    void stop() { check(tallis_job_stop(handle())); }
    void reset() { check(tallis_job_reset(handle())); }
    [[nodiscard]] Readings read() const {
        const tallis_snapshot* snapshot = tallis_job_take_snapshot(handle());
        Readings readings{snapshot};
        if (snapshot->status != TALLIS_OK && snapshot->status != TALLIS_INCOMPLETE)
            throw Error{static_cast<Status>(snapshot->status), snapshot->error};
        return readings;
    }
    // Releases the counters and the name. The job runs on.
    void destroy() { check(tallis_job_destroy(handle())); }

    [[nodiscard]] tallis_job* handle() const { return job_.get(); }

private:
    void check(tallis_status status) const {
        if (status != TALLIS_OK)
            throw Error{static_cast<Status>(status), tallis_job_error(handle())};
    }

    std::unique_ptr<tallis_job, void (*)(tallis_job*)> job_{nullptr, tallis_job_close};
};

// The caller's jobs or, for root, everyone's.
inline std::vector<JobInfo> list_jobs() {
    const std::unique_ptr<const tallis_job_list, void (*)(const tallis_job_list*)> list{
        tallis_list_jobs(), tallis_free_job_list};
    if (list->status != TALLIS_OK) throw Error{static_cast<Status>(list->status), list->error};
    std::vector<JobInfo> jobs;
    for (const tallis_job_info& job : std::span{list->jobs, list->count}) {
        jobs.push_back({job.name, job.owner, job.process, static_cast<JobState>(job.state),
                        static_cast<Method>(job.method), job.events, job.subject});
    }
    return jobs;
}

}  // namespace tallis
