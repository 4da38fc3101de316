/* Ways from one function to another, each named by the argument. */
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION(name, ...) __attribute__((noipa)) void name(__VA_ARGS__)

static volatile int sink;

FUNCTION(work, void) {
    for (int round = 0; round < 1000; ++round) sink = round;
}

FUNCTION(apply, void (*function)(void)) {
    function();
    sink = 0;
}
FUNCTION(inner, void) {
    work();
    sink = 0;
}
FUNCTION(outer, void) {
    apply(inner);
    sink = 0;
}

#define LINK(name, next)   \
    FUNCTION(name, void) { \
        sink = __LINE__;   \
        next();            \
    }
LINK(link_5, work)
LINK(link_4, link_5)
LINK(link_3, link_4)
LINK(link_2, link_3)
LINK(link_1, link_2)

FUNCTION(pong, int left);
FUNCTION(ping, int left) {
    pong(left);
}
FUNCTION(pong, int left) {
    if (left > 1) ping(left - 1);
}

static ucontext_t contexts[2];
static char stack[1 << 16];
FUNCTION(switch_from, int side) {
    swapcontext(&contexts[side], &contexts[1 - side]);
    sink = 0;
}
FUNCTION(coroutine, void) {
    for (;;) switch_from(1);
}

static sigjmp_buf landing;
FUNCTION(leave_handler, int number) {
    siglongjmp(landing, number);
}
FUNCTION(catch_signal, void) {
    if (sigsetjmp(landing, 1) == 0) raise(SIGUSR1);
    work();
    sink = 0;
}

FUNCTION(chain_handler, int number) {
    sink = number;
    link_3();
}

// The first runs on into the second, in the middle of straight code.
void falling(void);
__asm__(
    ".text; .type falling, @function; falling: .cfi_startproc; nop; .cfi_endproc; .size falling, "
    "1\n"
    ".type fallen, @function; fallen: .cfi_startproc; nop; nop; jmp work; .cfi_endproc\n"
    ".size fallen, . - fallen");

FUNCTION(spawn, void) {
    if (vfork() == 0) _exit(0);
    wait(NULL);
    work();
    sink = 0;
}

int main(int count, char** words) {
    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&contexts[1], coroutine, 0);
    sigaltstack(&(stack_t){.ss_sp = malloc(sizeof stack), .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = leave_handler, .sa_flags = SA_ONSTACK},
              NULL);
    signal(SIGUSR2, chain_handler);
    for (int round = 0; round < 10; ++round) {
        if (strcmp(words[count - 1], "twice") == 0) apply(outer);
        if (strcmp(words[count - 1], "chain") == 0) link_1();
        if (strcmp(words[count - 1], "circle") == 0) ping(100);
        if (strcmp(words[count - 1], "switch") == 0) switch_from(0);
        if (strcmp(words[count - 1], "signal") == 0) catch_signal();
        if (strcmp(words[count - 1], "handler") == 0) raise(SIGUSR2);
        if (strcmp(words[count - 1], "fall") == 0) falling();
        if (strcmp(words[count - 1], "vfork") == 0) spawn();
    }
    return 0;
}
