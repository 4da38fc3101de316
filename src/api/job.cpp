// The C functions that control a named job.
#include <tallis/job.h>

#include <memory>
#include <new>

#include "api/handle.hpp"
#include "api/snapshot.hpp"
#include "control/client.hpp"

using tallis::api::guarded;
using tallis::api::KeepErrno;
using tallis::api::require_argument;
using tallis::api::Snapshot;
using tallis::control::Action;

struct tallis_job {
    tallis_set failure;  // for the text of an error
    std::optional<tallis::control::Client> client;
    std::optional<bool> model;

    tallis::control::Reply ask(const tallis::control::Request& request) const {
        if (!client) throw tallis::Error{tallis::Status::no_job, "the job could not be opened"};
        return client->ask(request);
    }
};

namespace {

template <typename Work>
tallis_status with_job(tallis_job* job, Work work) {
    return guarded(job != nullptr ? &job->failure : nullptr, work);
}

tallis_status tell(tallis_job* job, Action action) {
    return with_job(job, [=] { job->ask({action}); });
}

struct OwnedList : tallis_job_list {
    OwnedList() : tallis_job_list{0, nullptr, TALLIS_OK, ""} {}

    void fill() {
        kept = tallis::control::list_jobs();
        for (const tallis::JobInfo& job : kept) {
            views.push_back(
                {job.name.c_str(), job.owner, job.process, static_cast<tallis_job_state>(job.state),
                 static_cast<tallis_method>(job.method), job.events.c_str(), job.subject.c_str()});
        }
        count = views.size();
        jobs = views.data();
    }

    tallis_set failure;
    std::vector<tallis::JobInfo> kept;
    std::vector<tallis_job_info> views;
};

constexpr tallis_job_list list_without_memory{0, nullptr, TALLIS_NO_MEMORY, "out of memory"};

}  // namespace

TALLIS_GATE tallis_status tallis_job_open(const char* name, unsigned wait_ms, tallis_job** job) {
    if (job == nullptr) return TALLIS_INVALID;
    const KeepErrno keep;
    try {
        *job = new tallis_job;
    } catch (const std::bad_alloc&) {
        *job = nullptr;
        return TALLIS_NO_MEMORY;
    }
    return with_job(*job, [=] {
        require_argument(name != nullptr, "the job's name is null");
        (*job)->client.emplace(name, std::chrono::milliseconds{wait_ms});
    });
}

TALLIS_GATE void tallis_job_close(tallis_job* job) {
    const KeepErrno keep;
    delete job;
}

TALLIS_GATE const char* tallis_job_error(const tallis_job* job) {
    return job != nullptr ? job->failure.error.data() : "the job is null, or memory ran out";
}

TALLIS_GATE tallis_status tallis_job_set_modelling(tallis_job* job, int allowed) {
    return with_job(job, [=] { job->model = allowed != 0; });
}

TALLIS_GATE tallis_status tallis_job_set(tallis_job* job, const char* events) {
    return with_job(job, [=] {
        require_argument(events != nullptr, "the event list is null");
        job->ask({Action::set, events, tallis::core::Target{.model = job->model}.models()});
    });
}

TALLIS_GATE tallis_status tallis_job_start(tallis_job* job) {
    return tell(job, Action::start);
}

TALLIS_GATE tallis_status tallis_job_stop(tallis_job* job) {
    return tell(job, Action::stop);
}

TALLIS_GATE tallis_status tallis_job_reset(tallis_job* job) {
    return tell(job, Action::reset);
}

TALLIS_GATE tallis_status tallis_job_destroy(tallis_job* job) {
    return tell(job, Action::destroy);
}

TALLIS_GATE tallis_status tallis_job_read(tallis_job* job, int64_t* values, size_t count) {
    return with_job(job, [=] {
        const Snapshot now{job->ask({Action::read}).results};
        require_argument(values != nullptr && count >= now.count,
                         "too few values. Fix: give one for each event.");
        for (size_t event = 0; event < now.count; ++event)
            values[event] = now.views[event].missed == nullptr ? now.views[event].value : -1;
        if (now.status != TALLIS_OK) throw tallis::Error{tallis::Status::incomplete, now.message};
    });
}

TALLIS_GATE const tallis_snapshot* tallis_job_take_snapshot(tallis_job* job) {
    const KeepErrno keep;
    const tallis_snapshot* snapshot = nullptr;
    const tallis_status status =
        with_job(job, [&] { snapshot = new Snapshot{job->ask({Action::read}).results}; });
    try {
        return status == TALLIS_OK ? snapshot : new Snapshot{status, tallis_job_error(job)};
    } catch (const std::bad_alloc&) {
        return &tallis::api::without_memory;
    }
}

TALLIS_GATE const tallis_job_list* tallis_list_jobs() {
    const KeepErrno keep;
    try {
        auto list = std::make_unique<OwnedList>();
        list->status = guarded(&list->failure, [&] { list->fill(); });
        list->error = list->failure.error.data();
        return list.release();
    } catch (const std::bad_alloc&) {
        return &list_without_memory;
    }
}

TALLIS_GATE void tallis_free_job_list(const tallis_job_list* list) {
    const KeepErrno keep;
    if (list != &list_without_memory) delete static_cast<const OwnedList*>(list);
}
