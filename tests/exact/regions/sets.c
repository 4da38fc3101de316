// Several sets, and regions that begin or end in odd places.
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "region.h"

static tallis_set* set;

CASE(sets_nest_and_overlap) {
    tallis_set* outer = make_set(WITNESS_EVENT, TALLIS_SCOPE_THREAD);
    tallis_set* inner = make_set("fp-operations,instructions", TALLIS_SCOPE_THREAD);
    tallis_set* late = make_set("loads,double-scalar-operations", TALLIS_SCOPE_THREAD);
    for (int time = 1; time <= 3; ++time) {
        start(outer);
        witness(1);
        start(inner);
        witness(10);
        stop(inner);
        witness(100);
        start(late);
        witness(1000);
        stop(outer);
        witness(10000);
        stop(late);
        witness(100000);
        CHECK_COUNT(outer, 0, time * 1111);
        CHECK_COUNT(inner, 0, time * 10);
        CHECK_COUNT(late, 1, time * 11000);
    }
}

CASE(many_short_regions_add_up) {
    set = make_set(WITNESS_EVENT, TALLIS_SCOPE_THREAD);
    for (int round = 0; round < 5000; ++round) {
        start(set);
        witness(2);
        stop(set);
        witness(1);
    }
    CHECK_COUNT(set, 0, 10000);
}

CASE(counts_pass_32_bits) {
    set = make_set("load-bytes,instructions", TALLIS_SCOPE_THREAD);
    static char source[32];
    tallis_start(set);
    __asm__ volatile("mov $150000000, %%ecx; 1: vmovdqu %0, %%ymm0; dec %%ecx; jnz 1b; vzeroupper"
                     :
                     : "m"(source)
                     : "rcx", "xmm0");
    tallis_stop(set);
    CHECK(count_of(set, 0) / 1000 == 32 * 150000L && count_of(set, 1) / 1000 == 3 * 150000);
}

// The x87 unit remembers where its last instruction really ran.
static int runs_natively(void) {
    uint32_t environment[7];
    uintptr_t place = 0;
    __asm__ volatile("1: fld1; fnstenv %0; fldenv %0; fstp %%st(0); lea 1b(%%rip), %1"
                     : "=m"(environment), "=r"(place));
    return environment[3] == (uint32_t)place;
}

CASE(code_outside_a_region_runs_natively) {
    if (!runs_natively()) skip("this CPU does not keep the x87 instruction pointer");
    set = make_set("instructions", TALLIS_SCOPE_THREAD);
    start(set);
    stop(set);
    CHECK(runs_natively());
}

CASE(errno_rounding_and_the_signal_mask_cross_a_regions_edges) {
    set = make_set("instructions", TALLIS_SCOPE_THREAD);
    block(SIG_BLOCK, SIGHUP);
    fesetround(FE_UPWARD);
    const unsigned control = __builtin_ia32_stmxcsr();
    errno = EDOM;
    start(set);
    CHECK(errno == EDOM && fegetround() == FE_UPWARD && __builtin_ia32_stmxcsr() == control);
    CHECK(is_blocked(SIGHUP));
    block(SIG_BLOCK, SIGINT);
    fesetround(FE_DOWNWARD);
    errno = ERANGE;
    stop(set);
    CHECK(errno == ERANGE && fegetround() == FE_DOWNWARD);
    CHECK(is_blocked(SIGHUP) && is_blocked(SIGINT) && !is_blocked(SIGSEGV));
}

static void toggle(int number, siginfo_t* info, void* context) {
    witness(1);
    (tallis_is_running(set) ? stop : start)(set);
    witness(10);
}

CASE(a_region_begins_in_one_handler_and_ends_in_another) {
    set = make_set(WITNESS_EVENT, TALLIS_SCOPE_THREAD);
    use_alternate_stack();
    for (int time = 1; time <= 4; ++time) {
        handle(SIGUSR1, toggle, time % 2 ? 0 : SA_ONSTACK);
        raise(SIGUSR1);
        witness(100);
        raise(SIGUSR1);
        witness(1000);
        CHECK_COUNT(set, 0, time * 111);
    }
}

static volatile int ticks;

static void tick(int number, siginfo_t* info, void* context) {
    ++ticks;
}

CASE(a_storm_hits_the_edges_of_regions) {
    set = make_set(WITNESS_EVENT, TALLIS_SCOPE_THREAD);
    handle(SIGALRM, tick, 0);
    set_timer(100, 100);
    for (int time = 1; ticks < 1500; ++time) {
        start(set);
        witness(2);
        CHECK_COUNT(set, 0, 3 * time - 1);
        witness(1);
        stop(set);
        witness(1);
    }
    set_timer(0, 0);
}

static void* count_own_work(void* amount) {
    tallis_set* own =
        make_set((long)amount % 2 ? WITNESS_EVENT : "fp-operations,branches", TALLIS_SCOPE_THREAD);
    for (int time = 1; time <= 200; ++time) {
        start(own);
        witness((long)amount);
        stop(own);
        CHECK_COUNT(own, 0, time * (long)amount);
    }
    tallis_destroy(own);
    return NULL;
}

CASE(each_thread_has_its_own_regions) {
    pthread_t threads[8];
    for (long index = 0; index < 8; ++index) {
        CHECK(pthread_create(&threads[index], NULL, count_own_work, (void*)(1000 + index)) == 0);
    }
    for (int index = 0; index < 8; ++index) CHECK(pthread_join(threads[index], NULL) == 0);
}

static void count_in_child(void) {
    count_own_work((void*)7);
}

CASE(a_forked_child_counts_regions_of_its_own) {
    set = make_set(WITNESS_EVENT, TALLIS_SCOPE_THREAD);
    start(set);
    witness(5);
    CHECK(run_in_child(count_in_child) == 0);
    stop(set);
    CHECK(run_in_child(count_in_child) == 0);
    CHECK_COUNT(set, 0, 5);
}
