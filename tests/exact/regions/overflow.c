// Handlers that are called every so many occurrences of an event.
#include <execinfo.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "region.h"

// Takes `rounds` square roots, with the rounds left in r11 and a mark in xmm15.
void take_roots(long rounds);
extern const char root[], after_root[], after_decrement[], after_loop[];
__asm__(
    ".pushsection .text\n"
    "take_roots: .cfi_startproc; mov %rdi, %r11; movq %rdi, %xmm15\n"
    "root: sqrtpd %xmm0, %xmm0\n"
    "after_root: dec %r11\n"
    "after_decrement: jnz root\n"
    "after_loop: ret; .cfi_endproc\n"
    ".popsection");

enum { rounds = 10000 };
static int64_t periods[2];
static int64_t calls[2];

static tallis_set* overflowing_set(const char* events, int64_t period,
                                   tallis_overflow_handler handler) {
    tallis_set* set = make_set(events, TALLIS_SCOPE_THREAD);
    periods[0] = period;
    calls[0] = 0;
    CHECK(tallis_on_overflow(set, 0, (uint64_t)period, handler, calls) == TALLIS_OK);
    return set;
}

static void run_roots(tallis_set* set) {
    start(set);
    take_roots(rounds);
    stop(set);
}

static void count_call(tallis_set* set, size_t index, void* address, void* context, void* data) {
    ++((int64_t*)data)[index];
}

static void check_root(tallis_set* set, size_t index, void* address, void* context, void* data) {
    const mcontext_t* state = &((ucontext_t*)context)->uc_mcontext;
    const int64_t roots = ++calls[0] * periods[0];
    CHECK(address == after_root && state->gregs[REG_RIP] == (greg_t)after_root);
    CHECK(state->gregs[REG_R11] == rounds - roots + 1);
    CHECK(state->fpregs->_xmm[15].element[0] == rounds);
    witness(3);  // which must not count
    CHECK_COUNT(set, 0, roots);
}

CASE(the_handler_sees_the_exact_place_state_and_count) {
    const int64_t choices[] = {1, 2, 7, 1000, rounds, rounds + 1};
    for (int index = 0; index < 6; ++index) {
        tallis_set* set = overflowing_set(WITNESS_EVENT, choices[index], check_root);
        run_roots(set);
        CHECK(calls[0] == rounds / choices[index]);
        CHECK_COUNT(set, 0, rounds);
    }
}

static void check_step(tallis_set* set, size_t index, void* address, void* context, void* data) {
    static const void* previous;
    if (previous == root) CHECK(address == after_root);
    if (previous == after_root) CHECK(address == after_decrement);
    if (previous == after_decrement) CHECK(address == root || address == after_loop);
    previous = address;
    CHECK_COUNT(set, 0, ++calls[0]);
}

CASE(a_period_of_one_instruction_steps_the_program) {
    tallis_set* set = overflowing_set("instructions", 1, check_step);
    run_roots(set);
    CHECK(calls[0] > 3 * rounds);
    CHECK_COUNT(set, 0, calls[0]);
}

// One instruction can complete several periods of the events that count operations or bytes.
CASE(no_call_is_lost_for_any_kind_of_event) {
    const char* events[] = {"instructions", "branches",     "taken-branches", "not-taken-branches",
                            "calls",        "returns",      "loads",          "store-bytes",
                            "system-calls", "fp-operations"};
    char* buffer = map_pages(1, PROT_READ | PROT_WRITE);
    for (int index = 0; index < 30; ++index) {
        const int64_t period = (int64_t[]){1, 3, 101}[index / 10];
        tallis_set* set = overflowing_set(events[index % 10], period, count_call);
        start(set);
        for (int round = 0; round < 120; ++round) {
            char* next = buffer;
            long size = round;
            __asm__ volatile("rep stosb" : "+D"(next), "+c"(size)::"memory");
            take_roots(3);
            CHECK(!is_blocked(SIGUSR1));
        }
        stop(set);
        CHECK(calls[0] > 0 && calls[0] == count_of(set, 0) / period);
    }
}

CASE(two_events_overflow_at_once) {
    tallis_set* set = overflowing_set(WITNESS_EVENT ",instructions", 13, count_call);
    CHECK(tallis_on_overflow(set, 1, 17, count_call, calls) == TALLIS_OK);
    run_roots(set);
    CHECK(calls[0] == rounds / 13 && calls[1] == count_of(set, 1) / 17);
}

static void* outer_frame;

static void unwind(tallis_set* set, size_t index, void* address, void* context, void* data) {
    void* frames[32];
    const int depth = backtrace(frames, 32);
    int found = 0;
    for (int frame = 0; frame < depth; ++frame) {
        found += frames[frame] == address || frames[frame] == outer_frame;
    }
    CHECK(found == 2);
    ++calls[0];
}

CASE(the_handler_unwinds_the_programs_stack) {
    outer_frame = __builtin_return_address(0);
    run_roots(overflowing_set(WITNESS_EVENT, 100, unwind));
    CHECK(calls[0] == rounds / 100);
}

static volatile int ticks;

static void tick(int number, siginfo_t* info, void* context) {
    ++ticks;
}

CASE(a_storm_loses_no_overflow) {
    tallis_set* set = overflowing_set(WITNESS_EVENT, 50, count_call);
    handle(SIGALRM, tick, 0);
    set_timer(100, 100);
    int64_t runs = 0;
    for (; ticks < 1000; ++runs) run_roots(set);
    set_timer(0, 0);
    CHECK(calls[0] == runs * rounds / 50);
    CHECK_COUNT(set, 0, runs * rounds);
}

static volatile int raised;

static void note_raise(int number, siginfo_t* info, void* context) {
    ++raised;
}

static void raise_and_check(tallis_set* set, size_t index, void* address, void* context,
                            void* data) {
    raise(SIGUSR1);
    CHECK(raised == ++calls[0]);
}

CASE(a_period_runs_on_across_stops_and_a_handler_may_raise) {
    handle(SIGUSR1, note_raise, 0);
    tallis_set* set = overflowing_set(WITNESS_EVENT, 1000, raise_and_check);
    for (int time = 0; time < 100; ++time) {
        start(set);
        take_roots(406);
        stop(set);
    }
    witnessed(40600);
    CHECK(calls[0] == 40);
}

// Prints what the count missed, if anything.
CASE(helper_counts_roots) {
    tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_THREAD);
    start(set);
    take_roots(10);
    stop(set);
    int64_t value = 0;
    if (tallis_read(set, &value, 1) != TALLIS_OK) dprintf(1, "%s\n", tallis_error(set));
}
