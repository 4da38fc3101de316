/* Lets a library export events of its own, which any set can then count as `sde:::library::event`.
 *
 * Any thread may call these at any time. None changes errno, or is counted by exact events.
 * docs/exporting.md has the details. */
#ifndef TALLIS_EXPORT_H
#define TALLIS_EXPORT_H

#include <tallis/tallis.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tallis_export tallis_export;

enum {
    TALLIS_EXPORT_INSTANT = 1, /* a level, which a set shows as it is; otherwise a running total */
    TALLIS_EXPORT_REAL = 2,    /* a value holds the bits of a double */
    TALLIS_EXPORT_OBJECT = 4   /* each read makes something new, and the value is its address */
};

/* All but the name may be zero. The strings are copied. */
typedef struct tallis_export_spec {
    const char* name; /* "library::event" */
    const char* description;
    const char* unit;
    unsigned flags;
    /* Called by whichever thread reads a set. Without it, Tallis holds the value, from 0. */
    int64_t (*read)(void* data);
    /* Called by tallis_write. */
    void (*write)(void* data, int64_t value);
    void* data;
} tallis_export_spec;

typedef enum tallis_combination {
    TALLIS_COMBINE_SUM = 0,
    TALLIS_COMBINE_MAX = 1,
    TALLIS_COMBINE_MIN = 2
} tallis_combination;

/* TALLIS_INVALID for a name without "::" or with a comma, and TALLIS_CONFLICT for one that is
 * exported already. */
tallis_status tallis_export_event(const tallis_export_spec* spec, tallis_export** event);
/* Adds a member to an event that combines others, and exports that event if it is new. The members
 * are all real or all whole, and no objects. */
tallis_status tallis_export_member(const char* group_name, tallis_combination combination,
                                   tallis_export* member, tallis_export** group);
tallis_status tallis_export_describe(tallis_export* event, const char* description);
/* Once it returns, the event's functions are not called again. Accepts NULL. */
void tallis_withdraw(tallis_export* event);

/* For a value that Tallis holds. These two neither allocate nor lock. */
void tallis_export_add(tallis_export* event, int64_t amount);
void tallis_export_set(tallis_export* event, int64_t value);

#ifdef __cplusplus
}
#endif

#endif
