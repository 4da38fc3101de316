// Modelled events in regions.
#include <stdlib.h>
#include <sys/mman.h>

#include "region.h"

// Reads a word of each of `lines` lines.
void sweep(const char* first, long lines);
extern const char after_sweep[];
__asm__(
    ".pushsection .text\n"
    "sweep: mov (%rdi), %eax; add $64, %rdi; dec %rsi; jnz sweep; ret\n"
    "after_sweep:\n"
    ".popsection");

enum { lines = 64 * 1024, for_stack_and_globals = 8 };

static tallis_set* modelling_set(const char* events, tallis_scope scope) {
    setenv("TALLIS_CACHES", "fixed", 1);
    tallis_set* set = make_set(WITNESS_EVENT, scope);
    CHECK(tallis_set_modelling(set, 1) == TALLIS_OK && tallis_add(set, events) == TALLIS_OK);
    return set;
}

static const char* fresh_lines(void) {
    return map_pages(lines * 64 / page, PROT_READ);
}

static int is_about(int64_t count, int64_t expected) {
    return count >= expected && count <= expected + for_stack_and_globals;
}

CASE(the_caches_stay_warm_from_one_region_to_the_next) {
    tallis_set* set = modelling_set("L1-dcache-load-misses,LLC-load-misses", TALLIS_SCOPE_THREAD);
    const char* memory = fresh_lines();
    for (int pass = 0; pass < 3; ++pass) {
        tallis_reset(set);
        start(set);
        sweep(memory, lines);
        stop(set);
        CHECK(is_about(count_of(set, 1), lines) &&
              is_about(count_of(set, 2), pass == 0 ? lines : 0));
    }
}

static void sweep_fresh_lines(void) {
    sweep(fresh_lines(), lines);
}

CASE(other_threads_and_children_are_modelled) {
    start_bystander();
    tallis_set* set = modelling_set("LLC-load-misses", TALLIS_SCOPE_PROCESS);
    start(set);
    ask_bystander(sweep_fresh_lines);
    CHECK(run_in_child(sweep_fresh_lines) == 0);
    stop(set);
    CHECK(count_of(set, 1) >= 2 * lines && count_of(set, 1) < 2 * lines + 2000);
}

CASE(models_come_and_go_beside_a_running_set) {
    tallis_set* outer = make_set(WITNESS_EVENT, TALLIS_SCOPE_THREAD);
    start(outer);
    for (int round = 0; round < 4; ++round) {
        tallis_set* inner = round % 2 == 0 ? modelling_set("LLC-load-misses", TALLIS_SCOPE_THREAD)
                                           : make_set(WITNESS_EVENT, TALLIS_SCOPE_THREAD);
        const char* memory = fresh_lines();
        start(inner);
        witness(10);
        sweep(memory, lines);
        stop(inner);
        CHECK_COUNT(inner, 0, 10);
        CHECK(round % 2 != 0 || is_about(count_of(inner, 1), lines));
        tallis_destroy(inner);
    }
    stop(outer);
    CHECK_COUNT(outer, 0, 40);
}

static int64_t calls;
static int64_t calls_in_sweep;
static int64_t period;

static void check_promptness(tallis_set* set, size_t index, void* address, void* context,
                             void* data) {
    const int64_t late = count_of(set, 1) - ++calls * period;
    CHECK(late >= 0 && late < 300);
    calls_in_sweep += (char*)address >= (char*)sweep && (char*)address < after_sweep;
}

CASE(a_modelled_event_overflows_near_its_cause) {
    const int64_t periods[] = {7, 1000, 30000};
    for (int index = 0; index < 3; ++index) {
        tallis_set* set = modelling_set("L1-dcache-load-misses", TALLIS_SCOPE_THREAD);
        period = periods[index];
        calls = calls_in_sweep = 0;
        CHECK(tallis_on_overflow(set, 1, (uint64_t)period, check_promptness, NULL) == TALLIS_OK);
        const char* memory = fresh_lines();
        start(set);
        sweep(memory, lines);
        stop(set);
        CHECK(calls == count_of(set, 1) / period && calls_in_sweep >= calls * 99 / 100);
        tallis_destroy(set);
    }
}
