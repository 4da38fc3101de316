// Regions that start, read and stop while signals and other threads get in the way.
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "region.h"

enum { large = 1 << 20 };

static atomic_int is_done;
static atomic_int turn;
static volatile int ticks;

static void tick(int number, siginfo_t* info, void* context) {
    ++ticks;
}

static __attribute__((noinline)) int64_t count_a_call(tallis_set* set) {
    int64_t value = 0;
    tallis_reset(set);
    tallis_start(set);
    witness(0);
    tallis_stop(set);
    tallis_read(set, &value, 1);
    return value;
}

// A handler adds returns, and never takes a jump through a register away.
CASE(a_signal_at_a_call_into_the_library_takes_nothing_back) {
    tallis_set* set = make_set("indirect-branches", TALLIS_SCOPE_THREAD);
    count_a_call(set);
    const int64_t quiet = count_a_call(set);
    handle(SIGALRM, tick, 0);
    set_timer(50, 50);
    while (ticks < 4000) CHECK(count_a_call(set) == quiet);
    set_timer(0, 0);
}

static void* use_the_library_until_told(void* unused) {
    tallis_set* own = make_set("branches", TALLIS_SCOPE_THREAD);
    while (!is_done) {
        tallis_reset(own);
        tallis_error(own);
        if (turn == 1) {
            witness(1000);
            turn = 2;
        }
    }
    return NULL;
}

CASE(process_scope_catches_a_thread_that_is_busy_in_the_library) {
    pthread_t other;
    CHECK(pthread_create(&other, NULL, use_the_library_until_told, NULL) == 0);
    tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_PROCESS);
    for (int time = 1; time <= 100; ++time) {
        start(set);
        for (turn = 1; turn != 2;) sched_yield();
        stop(set);
        CHECK_COUNT(set, 0, time * 1000);
    }
    is_done = 1;
    CHECK(pthread_join(other, NULL) == 0);
}

static atomic_long regions_counted;

static void* count_tiny_regions_until_told(void* unused) {
    tallis_set* own = make_set(WITNESS_EVENT, TALLIS_SCOPE_THREAD);
    while (!is_done) {
        start(own);
        witness(1);
        stop(own);
        CHECK_COUNT(own, 0, ++regions_counted);
    }
    return NULL;
}

static void ignore(tallis_set* set, size_t index, void* address, void* context, void* data) {}

// Each change between overflowing and not flushes the cache.
CASE(a_thread_that_enters_and_leaves_the_cache_is_held_for_each_flush) {
    pthread_t other;
    CHECK(pthread_create(&other, NULL, count_tiny_regions_until_told, NULL) == 0);
    for (int time = 0; time < 300; ++time) {
        tallis_set* set = make_set("instructions", TALLIS_SCOPE_THREAD);
        if (time % 2 == 0) CHECK(tallis_on_overflow(set, 0, 1L << 40, ignore, NULL) == TALLIS_OK);
        CHECK(tallis_prepare(set) == TALLIS_OK);
        tallis_destroy(set);
        for (const long seen = regions_counted; regions_counted < seen + 20;) sched_yield();
    }
    is_done = 1;
    CHECK(pthread_join(other, NULL) == 0);
}

CASE(process_scope_catches_a_thread_that_enters_and_leaves_the_cache) {
    tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_PROCESS);
    for (int time = 0; time < 50; ++time) {
        pthread_t other;
        is_done = 0;
        regions_counted = 0;
        CHECK(pthread_create(&other, NULL, count_tiny_regions_until_told, NULL) == 0);
        while (regions_counted < 20) sched_yield();
        CHECK(tallis_reset(set) == TALLIS_OK);
        start(set);
        const long before = regions_counted;
        while (regions_counted < before + 20) sched_yield();
        is_done = 1;
        CHECK(pthread_join(other, NULL) == 0);
        stop(set);
        CHECK(count_of(set, 0) >= regions_counted - before - 1);
    }
}

static int pipe_ends[2];

static void* write_large_blocks(void* count) {
    const char* block = map_pages(large / page, PROT_READ);
    for (long left = (long)count; left > 0; --left)
        CHECK(write(pipe_ends[1], block, large) == large);
    close(pipe_ends[1]);
    return NULL;
}

static void drain_pipe(tallis_set* set) {
    static char buffer[large];
    while (read(pipe_ends[0], buffer, sizeof buffer) > 0) count_of(set, 0);
}

CASE(a_blocked_write_stays_whole_when_its_thread_is_adopted_and_read) {
    pthread_t writer;
    CHECK(pipe(pipe_ends) == 0);
    CHECK(pthread_create(&writer, NULL, write_large_blocks, (void*)200) == 0);
    usleep(30000);
    tallis_set* set = make_set("instructions", TALLIS_SCOPE_PROCESS);
    start(set);
    drain_pipe(set);
    stop(set);
    CHECK(pthread_join(writer, NULL) == 0);
}

static void exit_while_counting(void) {
    start(make_set("instructions", TALLIS_SCOPE_PROCESS));
    _exit(0);
}

CASE(children_that_exit_while_counting_use_nothing_up) {
    tallis_set* set = make_set("instructions", TALLIS_SCOPE_PROCESS);
    start(set);
    stop(set);
    for (int child = 0; child < 70; ++child) CHECK(run_in_child(exit_while_counting) == 0);
    start(set);
}

static void execute_while_counting(void) {
    start(make_set("instructions", TALLIS_SCOPE_PROCESS));
    execl("/bin/true", "true", NULL);
    _exit(1);
}

CASE(an_exec_ends_a_region_and_runs_the_program) {
    CHECK(run_in_child(execute_while_counting) == 0);
}

static void* count_on_a_small_stack(void* set) {
    start(set);
    witness(5);
    stop(set);
    return NULL;
}

CASE(the_first_region_fits_a_small_stack) {
    tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_THREAD);
    pthread_attr_t small;
    pthread_t thread;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 16384) == 0);
    CHECK(pthread_create(&thread, &small, count_on_a_small_stack, set) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK_COUNT(set, 0, 5);
}
