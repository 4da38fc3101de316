// Signals that arrive at any moment: in system calls, in storms, and between threads.
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "case.h"

static volatile int calls;
static int ends[2];

static void count_call(int number, siginfo_t* info, void* context) {
    ++calls;
    witness(2);
}

static void feed_pipe_on_third_call(int number, siginfo_t* info, void* context) {
    witness(1);
    if (++calls == 3) CHECK(write(ends[1], "x", 1) == 1);
}

CASE(a_system_call_restarts) {
    char byte = 0;
    CHECK(pipe(ends) == 0);
    handle(SIGALRM, feed_pipe_on_third_call, SA_RESTART);
    set_timer(2000, 2000);
    CHECK(read(ends[0], &byte, 1) == 1 && byte == 'x');
    set_timer(0, 0);
}

CASE(a_system_call_is_interrupted) {
    char byte = 0;
    CHECK(pipe(ends) == 0);
    handle(SIGALRM, count_call, 0);
    set_timer(2000, 2000);
    CHECK(read(ends[0], &byte, 1) == -1 && errno == EINTR && calls > 0);
    handle(SIGALRM, count_call, SA_RESTART);  // which sleeps ignore
    struct timespec left = {0};
    CHECK(nanosleep(&(struct timespec){.tv_sec = 100}, &left) == -1 && errno == EINTR);
    CHECK(left.tv_sec > 0 && pause() == -1 && errno == EINTR);
    set_timer(0, 0);
}

// If a signal that lands just before a system call is held until after it, this never ends.
CASE(no_signal_waits_behind_a_system_call) {
    CHECK(pipe(ends) == 0);
    handle(SIGALRM, feed_pipe_on_third_call, SA_RESTART);
    for (int round = 0; round < 3000; ++round) {
        char byte = 0;
        calls = 2;
        set_timer(1 + round % 15, 0);
        witness(round % 97 * 20);
        CHECK(read(ends[0], &byte, 1) == 1);
    }
}

static void check_temporary_mask(int number, siginfo_t* info, void* context) {
    const sigset_t* restored = &((ucontext_t*)context)->uc_sigmask;
    CHECK(sigismember(restored, SIGUSR1) && sigismember(restored, SIGHUP));
    CHECK(!sigismember(restored, SIGINT) && is_blocked(SIGINT) && !is_blocked(SIGHUP));
    count_call(number, info, context);
}

static int wait_with_mask(int way, const sigset_t* mask) {
    struct epoll_event event;
    switch (way) {
        case 0: return sigsuspend(mask);
        case 1: return ppoll(NULL, 0, NULL, mask);
        case 2: return pselect(0, NULL, NULL, NULL, NULL, mask);
        default: return epoll_pwait(epoll_create1(0), &event, 1, -1, mask);
    }
}

CASE(waits_swap_the_mask) {
    sigset_t temporary;
    sigemptyset(&temporary);
    sigaddset(&temporary, SIGINT);
    handle(SIGUSR1, check_temporary_mask, SA_RESTART);
    block(SIG_BLOCK, SIGUSR1);
    block(SIG_BLOCK, SIGHUP);
    for (int way = 0; way < 4; ++way) {
        raise(SIGUSR1);
        CHECK(wait_with_mask(way, &temporary) == -1 && errno == EINTR && calls == way + 1);
        CHECK(is_blocked(SIGUSR1) && is_blocked(SIGHUP) && !is_blocked(SIGINT));
    }
}

static sigjmp_buf escape;

static void jump_out(int number, siginfo_t* info, void* context) {
    count_call(number, info, context);
    siglongjmp(escape, 1);
}

CASE(a_handler_jumps_out_of_an_endless_loop) {
    use_alternate_stack();
    sigsetjmp(escape, 1);
    if (calls == 2000) return;
    handle(SIGALRM, jump_out, calls % 2 ? SA_ONSTACK : 0);
    set_timer(30, 0);
    if (calls % 3 == 0) __asm__ volatile("1: jmp 1b");
    if (calls % 3 == 1) __asm__ volatile("lea 1f(%%rip), %%rax; 1: jmp *%%rax" ::: "rax");
    for (;;) pause();
}

// Spins until *flag is set, with marks in the registers that a translator is tempted to borrow.
void spin(volatile int* flag);
extern const char spin_marked[];
extern const char spin_end[];
__asm__(
    ".pushsection .text\n"
    "spin: mov $0x1111, %r11d; mov $0xcccc, %ecx; movq %r11, %xmm15; movq %rcx, %xmm13\n"
    "      lea 2f(%rip), %rax\n"
    "spin_marked: call 1f; call *%rax; cmpl $0, (%rdi); je spin_marked; ret\n"
    "1:    jmp *%rax\n"
    "2:    ret\n"
    "spin_end:\n"
    ".popsection");

static volatile int enough;

static void check_spinning(int number, siginfo_t* info, void* context) {
    const mcontext_t* state = &((ucontext_t*)context)->uc_mcontext;
    const char* pc = (const char*)state->gregs[REG_RIP];
    witness(1);
    if (pc < spin_marked || pc >= spin_end) {
        CHECK(calls == 0 || enough);  // before the loop, or after it
        return;
    }
    CHECK(state->gregs[REG_R11] == 0x1111 && state->gregs[REG_RCX] == 0xcccc);
    CHECK(state->fpregs->_xmm[15].element[0] == 0x1111 && state->fpregs->_xmm[15].element[2] == 0);
    CHECK(state->fpregs->_xmm[13].element[0] == 0xcccc);
    if (++calls == 1500) enough = 1;
}

CASE(a_storm_sees_only_the_programs_own_state) {
    handle(SIGALRM, check_spinning, 0);
    set_timer(100, 100);
    spin(&enough);
    set_timer(0, 0);
}

static int compare_bytes(const void* left, const void* right) {
    witness(1);
    return *(const char*)left - *(const char*)right;
}

// Allocation, indirect calls, string instructions and system calls, with a result to check.
static void do_mixed_work(void) {
    char* text = strdup("the quick brown fox jumps over the lazy dog");
    errno = EDOM;
    qsort(text, strlen(text), 1, compare_bytes);
    CHECK(strcmp(text, "        abcdeeefghhijklmnoooopqrrsttuuvwxyz") == 0);
    CHECK(getppid() > 0 && errno == EDOM);
    free(text);
}

CASE(a_storm_leaves_work_and_counts_unharmed) {
    handle(SIGALRM, count_call, 0);
    set_timer(100, 100);
    while (calls < 1500) do_mixed_work();
    set_timer(0, 0);
}

static sem_t answered;

static void answer(int number, siginfo_t* info, void* context) {
    witness(1);
    sem_post(&answered);
}

static void* work_until_enough(void* unused) {
    while (!enough) do_mixed_work();
    return NULL;
}

CASE(a_storm_between_threads_loses_no_signal) {
    enum { signals = 1500 };
    sem_init(&answered, 0, 0);
    pthread_t workers[3];
    for (int index = 0; index < 3; ++index) {
        handle(SIGRTMIN + index, answer, 0);
        CHECK(pthread_create(&workers[index], NULL, work_until_enough, NULL) == 0);
    }
    for (int sent = 0; sent < signals; ++sent) {
        CHECK(pthread_kill(workers[sent % 3], SIGRTMIN + sent / 3 % 3) == 0);
        if (sent % 25 == 0) usleep(50);
    }
    for (int received = 0; received < signals; ++received) CHECK(sem_wait(&answered) == 0);
    enough = 1;
    for (int index = 0; index < 3; ++index) pthread_join(workers[index], NULL);
    CHECK(sem_trywait(&answered) == -1);
}

static void witness_once(void) {
    witness(1);
}

static void* return_at_once(void* unused) {
    witness(1);
    return NULL;
}

CASE(a_storm_hits_threads_and_children_as_they_start_and_end) {
    handle(SIGALRM, count_call, SA_RESTART);
    set_timer(100, 100);
    for (int round = 0; round < 400; ++round) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, return_at_once, NULL) == 0);
        block(SIG_BLOCK, SIGALRM);  // so that the new thread takes them
        CHECK(pthread_join(thread, NULL) == 0);
        block(SIG_UNBLOCK, SIGALRM);
        if (round % 20 == 0) CHECK(run_in_child(witness_once) == 0);
    }
    set_timer(0, 0);
}

// The call overwrites its own operand, so it cannot be run a second time.
CASE(a_call_through_its_return_slot_is_interrupted) {
    handle(SIGALRM, count_call, 0);
    set_timer(200, 200);
    while (calls < 300) {
        __asm__ volatile(
            "lea -128(%%rsp), %%rsp\n"
            "mov $1000, %%edx\n"
            "1: lea 2f(%%rip), %%rax\n"
            "mov %%rax, -8(%%rsp)\n"
            "call *-8(%%rsp)\n"
            "ud2\n"
            "2: pop %%rax\n"
            "dec %%edx\n"
            "jnz 1b\n"
            "lea 128(%%rsp), %%rsp" ::
                : "rax", "rdx", "cc", "memory");
    }
    set_timer(0, 0);
}
