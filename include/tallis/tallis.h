/* Tallis's C interface: sets of counters that start, stop and are read together.
 *
 * A set is used by one thread at a time; different sets are independent. No call changes errno,
 * and no call is counted by exact events. docs/api.md has the details. */
#ifndef TALLIS_TALLIS_H
#define TALLIS_TALLIS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tallis_status {
    TALLIS_OK = 0,
    TALLIS_INVALID = 1,       /* a bad argument, setting or event syntax */
    TALLIS_UNKNOWN_EVENT = 2, /* no event has that name */
    TALLIS_UNAVAILABLE = 3,   /* known, but this machine or this set cannot count it */
    TALLIS_FORBIDDEN = 4,     /* the system does not let this user count it */
    TALLIS_CONFLICT = 5,      /* it cannot be counted beside the other events or sets */
    TALLIS_INCOMPLETE = 6,    /* a count missed something */
    TALLIS_RUNNING = 7,       /* the call needs a stopped set */
    TALLIS_NOT_RUNNING = 8,   /* the call needs a running set */
    TALLIS_NO_MEMORY = 9,
    TALLIS_SYSTEM = 10, /* a system call failed */
    TALLIS_NO_JOB = 11  /* no job has that name, or it has ended */
} tallis_status;

/* How a value was obtained. */
typedef enum tallis_origin {
    TALLIS_ORIGIN_EXACT = 0,    /* counted by translating the running code */
    TALLIS_ORIGIN_MEASURED = 1, /* read from the PMU or the kernel */
    TALLIS_ORIGIN_SCALED = 2,   /* counted part of the time, and extrapolated */
    TALLIS_ORIGIN_MODELLED = 3  /* from a simulation */
} tallis_origin;

/* How CPU events are counted. */
typedef enum tallis_method {
    TALLIS_METHOD_AUTO = 0, /* the PMU where it really counts, else exact */
    TALLIS_METHOD_HARDWARE = 1,
    TALLIS_METHOD_EXACT = 2
} tallis_method;

/* Whose work is counted. */
typedef enum tallis_scope {
    TALLIS_SCOPE_THREAD = 0,      /* the thread that calls start */
    TALLIS_SCOPE_DESCENDANTS = 1, /* that thread, and all that it starts from then on */
    TALLIS_SCOPE_PROCESS = 2      /* every thread of the process, and all that they start */
} tallis_scope;

/* The processor modes in which events with no modifier of their own count. */
typedef enum tallis_domain {
    TALLIS_DOMAIN_USER = 1,
    TALLIS_DOMAIN_KERNEL = 2,
    TALLIS_DOMAIN_BOTH = 3
} tallis_domain;

typedef struct tallis_set tallis_set;

const char* tallis_version(void);

/* ---- Building a set. Each change needs it stopped, and zeroes it; a refused one does nothing. */

/* An empty, stopped set of thread scope, or NULL when out of memory. */
tallis_set* tallis_create(void);
/* Stops the set if it runs. Accepts NULL. */
void tallis_destroy(tallis_set* set);
/* The cause and the fix of the set's latest failure. */
const char* tallis_error(const tallis_set* set);

/* Adds a comma-separated list of events: all of them, or none. */
tallis_status tallis_add(tallis_set* set, const char* events);
/* Adds an event computed from others, such as "load-bytes + store-bytes". */
tallis_status tallis_add_formula(tallis_set* set, const char* name, const char* formula);
tallis_status tallis_remove(tallis_set* set, size_t index);
size_t tallis_size(const tallis_set* set);

/* Overrides the environment's TALLIS_METHOD. */
tallis_status tallis_set_method(tallis_set* set, tallis_method method);
tallis_status tallis_set_scope(tallis_set* set, tallis_scope scope);
/* The default is user mode. Clocks, switches and migrations are the same in every domain. */
tallis_status tallis_set_domain(tallis_set* set, tallis_domain domain);
/* Lets events take turns on the PMU's counters; their values are then scaled. Without it, an event
 * that does not fit is refused with TALLIS_CONFLICT. */
tallis_status tallis_set_multiplexing(tallis_set* set, int allowed);
/* Lets simulated caches, a branch predictor and a cycle model serve events. Under the automatic
 * method, the set then counts by translation. Overrides the environment's TALLIS_MODEL. */
tallis_status tallis_set_modelling(tallis_set* set, int allowed);
int tallis_is_modelling(tallis_set* set);

/* Each of these counts something other than the caller, and replaces an earlier attachment. Exact
 * events cannot be attached. */

/* In any scope but TALLIS_SCOPE_THREAD, also all that the thread starts from then on. */
tallis_status tallis_attach_thread(tallis_set* set, int thread);
/* Every thread of the process, and all that they start. */
tallis_status tallis_attach_process(tallis_set* set, int process);
/* Whatever runs on that CPU, or on any with TALLIS_ALL_CPUS. */
#define TALLIS_ALL_CPUS (-1)
tallis_status tallis_attach_cpu(tallis_set* set, int cpu);
/* A cgroup's folder, or its name under /sys/fs/cgroup. */
tallis_status tallis_attach_cgroup(tallis_set* set, const char* cgroup);
tallis_status tallis_detach(tallis_set* set);

/* The method chosen for the set's CPU events; TALLIS_METHOD_AUTO if it has none. */
tallis_method tallis_chosen_method(const tallis_set* set);

/* `address` is the program's next instruction, and `context` its ucontext_t. */
typedef void (*tallis_overflow_handler)(tallis_set* set, size_t index, void* address, void* context,
                                        void* user_data);
/* Calls `handler` after every `period` occurrences of the event in the thread that starts the set.
 * The set's CPU events do not count it. It may do what a signal handler may, read sets and unwind
 * the stack. A period of 0 removes it. */
tallis_status tallis_on_overflow(tallis_set* set, size_t index, uint64_t period,
                                 tallis_overflow_handler handler, void* user_data);

/* ---- Counting. */

/* Optional: does the slow part of start now, and reports what would fail. */
tallis_status tallis_prepare(tallis_set* set);
/* Counts on from the present values. After a failure, reads fail until a stop and a reset. */
tallis_status tallis_start(tallis_set* set);
tallis_status tallis_stop(tallis_set* set);
int tallis_is_running(const tallis_set* set);

/* These four neither allocate nor lock. `values` holds `count` values, at least one an event. */

/* An incomplete event reads -1, and the call returns TALLIS_INCOMPLETE. */
tallis_status tallis_read(tallis_set* set, int64_t* values, size_t count);
/* Adds the counts to `values` and resets, losing nothing in between. If any is incomplete, it
 * changes nothing. */
tallis_status tallis_accumulate(tallis_set* set, int64_t* values, size_t count);
tallis_status tallis_write(tallis_set* set, const int64_t* values, size_t count);
tallis_status tallis_reset(tallis_set* set);

/* ---- Values with their labels. */

typedef struct tallis_reading {
    const char* name;
    const char* unit;   /* such as "ns" or "bytes"; "" for a plain count */
    const char* missed; /* NULL, or why `value` is only a part of the count, and the fix */
    int64_t value;
    double coverage; /* the share of the time that it really counted: below 1 when scaled */
    tallis_origin origin;
    int perturbed; /* taken while translation slowed the program */
} tallis_reading;

typedef struct tallis_snapshot {
    size_t count;
    const tallis_reading* readings;
    tallis_status status; /* TALLIS_OK only if every reading is complete */
    const char* error;
} tallis_snapshot;

/* Reads the set. The result is never NULL, and outlives the set. This call allocates. */
const tallis_snapshot* tallis_take_snapshot(tallis_set* set);
void tallis_free_snapshot(const tallis_snapshot* snapshot);

/* ---- Regions. They are counted only under `--regions` or TALLIS_EVENTS; see docs/regions.md. */

/* Returns the library's own lasting copy of the name, or NULL if the region is not counted. */
const char* tallis_region_begin(const char* name);
/* Ends this thread's innermost open region of that name, or returns TALLIS_NOT_RUNNING. With NULL,
 * or with nothing counting, it does nothing. */
tallis_status tallis_region_end(const char* name);
int tallis_regions_are_measured(void);

typedef struct tallis_region_totals {
    size_t events; /* 0 if nothing is counting */
    int64_t calls;
    int64_t duration_ns; /* -1 unless duration_time is one of the events */
} tallis_region_totals;

/* This thread's inclusive totals over the calls that have ended. It stores up to `count` values,
 * and -1 for any that is not counted. */
tallis_region_totals tallis_region_read(const char* name, int64_t* values, size_t count);
/* Forgets this thread's calls so far, as after a warm-up. Fails with TALLIS_RUNNING within one. */
tallis_status tallis_region_reset(const char* name);

/* ---- The catalogue. */

typedef struct tallis_event_info {
    const char* name;
    const char* description;
    const char* unit;
    const char* source;  /* "" unless it can be counted */
    const char* formula; /* over native events; "" unless it can be counted */
    const char* refusal; /* the cause and the fix; "" if it can be counted */
    tallis_status availability;
    tallis_origin origin;
    int instant; /* a level, such as a temperature: reset leaves it, and differences mean nothing */
    int real;    /* a value holds the bits of a double */
} tallis_event_info;

/* How many events of one kind the PMU counts at once; 0 if there is none that works. */
size_t tallis_hardware_counters(void);
/* The name of each known event in turn, countable here or not, and then NULL. */
const char* tallis_event_name(size_t index);
/* The same for one source whose events are listed as `source:::name`, as they are at this moment.
 * One that is off has the single name `source:::*`, whose description says why. */
const char* tallis_source_event_name(const char* source, size_t index);
/* Describes an event as an empty set with this one's method and scope would count it. The strings
 * last until the next such call on the set. */
tallis_status tallis_describe(tallis_set* set, const char* event, tallis_event_info* info);

#ifdef __cplusplus
}
#endif

#endif
