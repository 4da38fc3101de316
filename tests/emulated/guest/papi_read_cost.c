/* Prints the instructions in one PAPI_read of two events: in user mode, and in both modes.
 * It is built once, against Debian's PAPI, and run on each library. */
#include <linux/perf_event.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { reads = 100, attempts = 9 };

static void require(int condition, const char* what) {
    if (condition) return;
    fprintf(stderr, "%s failed\n", what);
    exit(1);
}

static void require_ok(int result, const char* what) {
    if (result != PAPI_OK) PAPI_perror(what);
    require(result == PAPI_OK, what);
}

static long long count_of(int counter) {
    long long count = 0;
    require(read(counter, &count, sizeof count) == sizeof count, "read");
    return count;
}

/* The least of several attempts, since a timer tick adds to one. */
static long long instructions_in(int counter, int set, int calls) {
    long long least = -1;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        long long values[2] = {0, 0};
        int failures = 0;
        const long long before = count_of(counter);
        for (int call = 0; call < calls; ++call) failures |= PAPI_read(set, values);
        const long long spent = count_of(counter) - before;
        require(failures == 0 && values[0] > 0 && values[1] > values[0], "PAPI_read");
        if (least < 0 || spent < least) least = spent;
    }
    return least;
}

static long long cost_of_read(int set, int user_only) {
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .config = PERF_COUNT_HW_INSTRUCTIONS,
                                         .pinned = 1,
                                         .exclude_kernel = user_only != 0};
    const int counter = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    require(counter >= 0, "perf_event_open");
    return (instructions_in(counter, set, 2 * reads) - instructions_in(counter, set, reads)) /
           reads;
}

int main(void) {
    int set = PAPI_NULL;
    require(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT, "PAPI_library_init");
    require_ok(PAPI_create_eventset(&set), "PAPI_create_eventset");
    /* Debian's PAPI has no presets for this processor. */
    require_ok(PAPI_add_named_event(set, "perf::INSTRUCTIONS"), "adding instructions");
    require_ok(PAPI_add_named_event(set, "perf::CYCLES"), "adding cycles");
    require_ok(PAPI_start(set), "PAPI_start");
    const long long in_user_mode = cost_of_read(set, 1);
    printf("%lld %lld\n", in_user_mode, cost_of_read(set, 0));
    return 0;
}
