// Signals that the program sends itself: dispositions, masks, queues and stacks.
#include <errno.h>
#include <fenv.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "case.h"

static volatile int calls;

static int can_be_handled(int number) {
    return number != SIGKILL && number != SIGSTOP && (number <= SIGSYS || number >= SIGRTMIN);
}

static void check_delivery(int number, siginfo_t* info, void* context) {
    CHECK(info->si_signo == number && info->si_code == SI_TKILL && info->si_pid == getpid());
    CHECK(is_blocked(number) && !sigismember(&((ucontext_t*)context)->uc_sigmask, number));
    CHECK((uintptr_t)__builtin_frame_address(0) % 16 == 0);
    witness(3);
    ++calls;
}

CASE(every_signal_reaches_its_handler) {
    for (int number = 1; number <= SIGRTMAX; ++number) {
        if (!can_be_handled(number)) continue;
        calls = 0;
        handle(number, check_delivery, 0);
        raise(number);
        CHECK(calls == 1 && !is_blocked(number));
    }
}

CASE(every_signal_can_be_blocked_and_ignored) {
    for (int number = 1; number <= SIGRTMAX; ++number) {
        if (!can_be_handled(number)) continue;
        calls = 0;
        handle(number, check_delivery, 0);
        block(SIG_BLOCK, number);
        raise(number);
        sigset_t pending;
        CHECK(sigpending(&pending) == 0 && sigismember(&pending, number) && calls == 0);
        block(SIG_UNBLOCK, number);
        CHECK(calls == 1);
        signal(number, SIG_IGN);
        raise(number);
        CHECK(calls == 1);
    }
}

CASE(dispositions_read_back) {
    struct sigaction seen;
    for (int number = 1; number <= SIGRTMAX; ++number) {
        if (!can_be_handled(number)) continue;
        CHECK(sigaction(number, NULL, &seen) == 0 && seen.sa_handler == SIG_DFL);
    }
    struct sigaction wanted = {.sa_sigaction = check_delivery};
    wanted.sa_flags = (int)(SA_SIGINFO | SA_RESTART | SA_RESETHAND);
    sigaddset(&wanted.sa_mask, SIGHUP);
    CHECK(sigaction(SIGUSR1, &wanted, NULL) == 0 && sigaction(SIGUSR1, NULL, &seen) == 0);
    const int restorer_flag = 0x04000000;  // which glibc adds
    CHECK(seen.sa_sigaction == check_delivery &&
          seen.sa_flags == (wanted.sa_flags | restorer_flag));
    CHECK(sigismember(&seen.sa_mask, SIGHUP) && !sigismember(&seen.sa_mask, SIGINT));
    raise(SIGUSR1);
    CHECK(calls == 1 && sigaction(SIGUSR1, NULL, &seen) == 0 && seen.sa_handler == SIG_DFL);
}

CASE(bad_signal_calls_fail) {
    const struct sigaction action = {.sa_sigaction = check_delivery};
    char* unreadable = map_pages(1, PROT_NONE);
    CHECK(sigaction(SIGKILL, &action, NULL) == -1 && errno == EINVAL);
    CHECK(syscall(SYS_rt_sigaction, 65, &action, NULL, 8) == -1 && errno == EINVAL);
    CHECK(syscall(SYS_rt_sigaction, SIGUSR1, &action, NULL, 4) == -1 && errno == EINVAL);
    CHECK(syscall(SYS_rt_sigaction, SIGUSR1, unreadable, NULL, 8) == -1 && errno == EFAULT);
    CHECK(syscall(SYS_rt_sigaction, SIGUSR1, NULL, unreadable, 8) == -1 && errno == EFAULT);
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, unreadable, NULL, 8) == -1 && errno == EFAULT);
    CHECK(syscall(SYS_sigaltstack, unreadable, NULL) == -1 && errno == EFAULT);
    const stack_t tiny = {.ss_sp = unreadable, .ss_size = 16};
    CHECK(sigaltstack(&tiny, NULL) == -1 && errno == ENOMEM);
}

static int chosen;

static void raise_chosen(void) {
    witness(5);
    raise(chosen);
}

CASE(default_actions_are_taken) {
    const int fatal[] = {SIGHUP, SIGINT,  SIGILL,  SIGTRAP, SIGABRT, SIGBUS,   SIGFPE,
                         SIGSYS, SIGUSR1, SIGSEGV, SIGPIPE, SIGTERM, SIGRTMIN, SIGRTMAX};
    for (size_t index = 0; index < sizeof fatal / sizeof *fatal; ++index) {
        chosen = fatal[index];
        CHECK(died_of(run_in_child(raise_chosen), chosen));
    }
    const int harmless[] = {SIGCHLD, SIGCONT, SIGURG, SIGWINCH};
    for (size_t index = 0; index < sizeof harmless / sizeof *harmless; ++index) {
        chosen = harmless[index];
        CHECK(run_in_child(raise_chosen) == 0);
    }
}

CASE(a_stopped_child_continues) {
    const pid_t child = fork();
    if (child == 0) {
        raise(SIGSTOP);
        witness(7);
        _exit(0);
    }
    CHECK(WIFSTOPPED(wait_for(child)));
    CHECK(kill(child, SIGCONT) == 0 && wait_for(child) == 0);
}

static void check_order(int number, siginfo_t* info, void* context) {
    CHECK(info->si_code == SI_QUEUE && info->si_value.sival_int == calls++);
    witness(1);
}

CASE(queued_signals_keep_their_order_and_values) {
    handle(SIGRTMIN, check_order, 0);
    block(SIG_BLOCK, SIGRTMIN);
    for (int value = 0; value < 200; ++value) {
        CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = value}) == 0);
    }
    block(SIG_UNBLOCK, SIGRTMIN);
    CHECK(calls == 200);
}

static void record_number(int number, siginfo_t* info, void* context) {
    calls = calls * 100 + number;
    witness(1);
}

// The kernel stacks a frame for each, lowest number first, so the handlers run highest first.
CASE(signals_unblocked_together_all_arrive) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    const int numbers[] = {SIGUSR1, SIGUSR2, SIGALRM};
    for (int index = 0; index < 3; ++index) {
        handle(numbers[index], record_number, 0);
        raise(numbers[index]);
    }
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    CHECK(calls == SIGALRM * 10000 + SIGUSR2 * 100 + SIGUSR1);
}

CASE(blocked_signals_can_be_waited_for) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    handle(SIGUSR1, check_delivery, 0);
    block(SIG_BLOCK, SIGUSR1);
    raise(SIGUSR1);
    CHECK(sigwaitinfo(&set, NULL) == SIGUSR1);
    raise(SIGUSR1);
    struct signalfd_siginfo info;
    CHECK(read(signalfd(-1, &set, 0), &info, sizeof info) > 0 && info.ssi_signo == SIGUSR1);
    CHECK(calls == 0);
}

static void nest(int number, siginfo_t* info, void* context) {
    const int depth = ++calls;
    if (depth < 200) raise(number);
    CHECK(calls == 200);
    witness(depth);
}

CASE(handlers_nest) {
    handle(SIGUSR1, nest, SA_NODEFER);
    raise(SIGUSR1);
    CHECK(calls == 200);
}

static void block_on_return(int number, siginfo_t* info, void* context) {
    sigaddset(&((ucontext_t*)context)->uc_sigmask, SIGHUP);
    block(SIG_BLOCK, SIGINT);
}

CASE(a_handler_edits_the_mask_that_returns) {
    handle(SIGUSR1, block_on_return, 0);
    raise(SIGUSR1);
    CHECK(is_blocked(SIGHUP) && !is_blocked(SIGINT));
}

static void check_rounding(int number, siginfo_t* info, void* context) {
    CHECK(fegetround() == FE_TONEAREST && __builtin_ia32_stmxcsr() == 0x1f80);
    fesetround(FE_DOWNWARD);
    ++calls;
}

CASE(a_handler_has_its_own_floating_point_state) {
    handle(SIGUSR1, check_rounding, 0);
    fesetround(FE_UPWARD);
    const unsigned control = __builtin_ia32_stmxcsr();
    raise(SIGUSR1);
    CHECK(calls == 1 && fegetround() == FE_UPWARD && __builtin_ia32_stmxcsr() == control);
}

static stack_t alternate;
static volatile int was_on_alternate;
static volatile int flags_in_handler;

static void note_stack(int number, siginfo_t* info, void* context) {
    stack_t now;
    CHECK(sigaltstack(NULL, &now) == 0);
    CHECK(((ucontext_t*)context)->uc_stack.ss_sp == alternate.ss_sp);
    flags_in_handler = now.ss_flags;
    was_on_alternate = (uintptr_t)&now - (uintptr_t)alternate.ss_sp < alternate.ss_size;
    if (now.ss_flags == SS_ONSTACK) CHECK(sigaltstack(&alternate, NULL) == -1 && errno == EPERM);
    if (number == SIGUSR2) raise(SIGUSR1);
    witness(2);
}

CASE(alternate_stacks_are_used_when_asked_for) {
    CHECK(sigaltstack(NULL, &alternate) == 0 && alternate.ss_flags == SS_DISABLE);
    handle(SIGUSR2, note_stack, SA_ONSTACK);
    handle(SIGUSR1, note_stack, 0);
    use_alternate_stack();
    CHECK(sigaltstack(NULL, &alternate) == 0 && alternate.ss_size == 16 * page);
    raise(SIGUSR1);
    CHECK(!was_on_alternate && flags_in_handler == 0);
    raise(SIGUSR2);  // and SIGUSR1 inside it, which stays there
    CHECK(was_on_alternate && flags_in_handler == SS_ONSTACK);
}

CASE(an_alternate_stack_disarms_itself) {
    const int autodisarm = (int)(1U << 31);
    alternate = (stack_t){map_pages(16, PROT_READ | PROT_WRITE), autodisarm, 16 * page};
    CHECK(sigaltstack(&alternate, NULL) == 0);
    handle(SIGUSR1, note_stack, SA_ONSTACK);
    for (int round = 0; round < 2; ++round) {
        was_on_alternate = 0;
        raise(SIGUSR1);
        CHECK(was_on_alternate && flags_in_handler == SS_DISABLE);
    }
}
