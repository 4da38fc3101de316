/* Controls the counters of a job that `tallis stat --name` runs, from any process of its owner or
 * of root. docs/control.md has the details. A handle is used by one thread at a time. */
#ifndef TALLIS_JOB_H
#define TALLIS_JOB_H

#include <tallis/tallis.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tallis_job tallis_job;

/* Finds "JOB" or "USER/JOB", and waits up to `wait_ms` for it to appear. Even after a failure
 * `*job` is a handle, which holds the error and must be closed; it is NULL only when out of memory.
 */
tallis_status tallis_job_open(const char* name, unsigned wait_ms, tallis_job** job);
/* Frees the handle, and leaves the job and its counters as they are. Accepts NULL. */
void tallis_job_close(tallis_job* job);
/* The cause and the fix of the handle's latest failure. */
const char* tallis_job_error(const tallis_job* job);

/* Lets tallis_job_set choose modelled events, even if the job was started without the models.
 * Overrides the caller's TALLIS_MODEL. */
tallis_status tallis_job_set_modelling(tallis_job* job, int allowed);

/* Each of these returns TALLIS_NO_JOB once the job has ended. */

/* Replaces the events with a comma-separated list, stopped and at 0. A refusal changes nothing. */
tallis_status tallis_job_set(tallis_job* job, const char* events);
/* Counts on from the present values. Starting twice, or stopping twice, does nothing. */
tallis_status tallis_job_start(tallis_job* job);
tallis_status tallis_job_stop(tallis_job* job);
/* Zeroes the values, running or not. */
tallis_status tallis_job_reset(tallis_job* job);
/* `values` holds `count` values, at least one an event. An event that is incomplete, or that cannot
 * be counted, reads -1, and the call returns TALLIS_INCOMPLETE. */
tallis_status tallis_job_read(tallis_job* job, int64_t* values, size_t count);
/* The values with their labels. It is never NULL; free it with tallis_free_snapshot. */
const tallis_snapshot* tallis_job_take_snapshot(tallis_job* job);
/* Releases the counters and the name. The job runs on. */
tallis_status tallis_job_destroy(tallis_job* job);

typedef enum tallis_job_state {
    TALLIS_JOB_STOPPED = 0, /* its counters are; the job runs */
    TALLIS_JOB_COUNTING = 1,
    TALLIS_JOB_SILENT = 2 /* it does not answer, so only its name and owner are sure */
} tallis_job_state;

typedef struct tallis_job_info {
    const char* name;
    unsigned owner; /* the user's number */
    int process;    /* its `tallis stat` */
    tallis_job_state state;
    tallis_method method; /* of its CPU events */
    const char* events;
    const char* subject; /* the command, or what else is counted */
} tallis_job_info;

typedef struct tallis_job_list {
    size_t count;
    const tallis_job_info* jobs;
    tallis_status status;
    const char* error;
} tallis_job_list;

/* The caller's jobs or, for root, everyone's. The result is never NULL. */
const tallis_job_list* tallis_list_jobs(void);
void tallis_free_job_list(const tallis_job_list* list);

#ifdef __cplusplus
}
#endif

#endif
