// Threads: many at once, many in turn, and the ways in which they end.
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "case.h"

static pthread_barrier_t barrier;
static __thread long own;

static pthread_t start(void* (*body)(void*), long argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, (void*)argument) == 0);
    return thread;
}

static void* join(pthread_t thread) {
    void* result = NULL;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

static void* meet_and_work(void* count) {
    own = (long)count;
    pthread_barrier_wait(&barrier);
    witness(own);
    return (void*)own;
}

CASE(threads_256_at_once) {
    pthread_t threads[256];
    pthread_barrier_init(&barrier, NULL, 256);
    for (long index = 0; index < 256; ++index) threads[index] = start(meet_and_work, 1000 + index);
    for (long index = 0; index < 256; ++index) CHECK((long)join(threads[index]) == 1000 + index);
}

// Functions that return 0, since they take each branch. At a second entry, one loops to its top.
enum { skippers = 2000, skipper_size = 256, second_entry = 224 };
extern char first_skipper[];
__asm__(
    ".pushsection .text; .balign 256; first_skipper: .rept 2000\n"
    "1: xor %eax, %eax; test %rsp, %rsp; jz 3f\n"
    ".rept 40; jnz 2f; lea 1(%rax), %eax; 2:\n.endr\n"
    "jnz 4f; 3: jmp 1b; 4: ret\n"
    ".org 1b + 224; xor %eax, %eax; test %edi, %edi; jnz 3b; ret; .org 1b + 256\n"
    ".endr; .popsection");

static int skip_from(char* entry, int loops) {
    int (*function)(int) = NULL;
    *(void**)&function = entry;
    return function(loops);
}

static _Atomic long prepared = -1;
static _Atomic long being_translated = -1;

static void wait_until(const _Atomic long* progress, long index) {
    for (int tries = 0; *progress < index; ++tries)
        if (tries > 100000) sched_yield();
}

static void* enter_at_the_loop(void* unused) {
    unsigned seed = 1;
    for (long index = 0; index < skippers; ++index) {
        char* entry = first_skipper + index * skipper_size + second_entry;
        skip_from(entry, 0);
        prepared = index;
        wait_until(&being_translated, index);
        const unsigned long long later = __builtin_ia32_rdtsc() + (unsigned)rand_r(&seed) % 40000;
        while (__builtin_ia32_rdtsc() < later) {
        }
        CHECK(skip_from(entry, 1) == 0);
    }
    return NULL;
}

CASE(a_thread_enters_code_while_another_translates_it) {
    const pthread_t other = start(enter_at_the_loop, 0);
    for (long index = 0; index < skippers; ++index) {
        wait_until(&prepared, index);
        being_translated = index;
        CHECK(skip_from(first_skipper + index * skipper_size, 0) == 0);
    }
    join(other);
}

CASE(two_busy_threads_lose_no_count) {
    pthread_barrier_init(&barrier, NULL, 2);
    const pthread_t other = start(meet_and_work, 5000000);
    meet_and_work((void*)5000000);
    join(other);
}

static void* work(void* count) {
    witness((long)count);
    return NULL;
}

static long peak_kilobytes(void) {
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

static void run_in_turn(long count) {
    for (long done = 0; done < count; done += 2) {
        const pthread_t first = start(work, 3);
        join(start(work, 4));
        join(first);
    }
}

CASE(threads_2000_in_turn) {
    run_in_turn(2000);
}

CASE(slow_threads_100000_in_turn_and_in_bounded_memory) {
    run_in_turn(1000);
    const long warm = peak_kilobytes();
    run_in_turn(99000);
    CHECK(peak_kilobytes() - warm < 4096);
}

static volatile int cleanups;

static void clean_up(void* unused) {
    witness(6);
    ++cleanups;
}

enum Ending { cancelled_in_system_call, cancelled_in_loop, exits };

static void* await_ending(void* ending) {
    pthread_cleanup_push(clean_up, NULL);
    pthread_barrier_wait(&barrier);
    if ((long)ending == exits) pthread_exit(PTHREAD_CANCELED);
    if ((long)ending == cancelled_in_system_call) pause();
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;) continue;
    pthread_cleanup_pop(0);
}

CASE(threads_are_cancelled_and_exit) {
    pthread_barrier_init(&barrier, NULL, 2);
    for (int round = 0; round < 30; ++round) {
        const pthread_t thread = start(await_ending, round % 3);
        pthread_barrier_wait(&barrier);
        usleep((unsigned)round * 20);
        if (round % 3 != exits) CHECK(pthread_cancel(thread) == 0);
        CHECK(join(thread) == PTHREAD_CANCELED && cleanups == round + 1);
    }
}

static void* outlive(void* first_thread) {
    join((pthread_t)first_thread);
    witness(11);
    _exit(0);
}

static void end_first_thread_first(void) {
    start(outlive, (long)pthread_self());
    syscall(SYS_exit, 0);
}

CASE(a_thread_outlives_the_first) {
    CHECK(run_in_child(end_first_thread_first) == 0);
}

static void* work_and_spin(void* count) {
    meet_and_work(count);
    pthread_barrier_wait(&barrier);
    for (;;) {
        if ((long)count % 2) pause();
    }
    return NULL;
}

static void exit_with_threads_running(void) {
    pthread_barrier_init(&barrier, NULL, 3);
    start(work_and_spin, 100);
    start(work_and_spin, 101);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    usleep(2000);
}

CASE(exit_ends_a_busy_thread_and_a_sleeping_one) {
    CHECK(run_in_child(exit_with_threads_running) == 0);
}

// glibc carries this out with a signal of its own to every thread.
CASE(setgid_reaches_every_thread) {
    pthread_barrier_init(&barrier, NULL, 2);
    const pthread_t other = start(meet_and_work, 10);
    CHECK(setgid(getgid()) == 0);
    pthread_barrier_wait(&barrier);
    join(other);
}

static int work_without_libc(void* count) {
    witness((long)count);
    return 0;
}

CASE(a_raw_clone_shares_the_thread_pointer) {
    static volatile pid_t id;
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                      CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    char* stack = map_pages(4, PROT_READ | PROT_WRITE) + 4 * page;
    CHECK(clone(work_without_libc, stack, flags, (void*)100000, &id, NULL, &id) > 0);
    witness(100000);
    for (pid_t seen = 0; (seen = id) != 0;) syscall(SYS_futex, &id, FUTEX_WAIT, seen, NULL);
    CHECK(wait_for(clone(work_without_libc, stack, CLONE_VM | SIGCHLD, (void*)50)) == 0);
}

static void* work_under_a_name(void* count) {
    char name[16];
    snprintf(name, sizeof name, "worker-%ld", (long)count);
    prctl(PR_SET_NAME, name);
    return work(count);
}

CASE(helper_named_threads) {
    for (long count = 100; count <= 300; count += 100) join(start(work_under_a_name, count));
}
