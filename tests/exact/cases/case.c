// Runs the case that the argument names. Without an argument, lists the cases.
#include "case.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

extern const struct Case __start_cases[];
extern const struct Case __stop_cases[];

char* program_path;
static long* tally;

void fail(const char* file, int line, const char* condition) {
    dprintf(STDERR_FILENO, "%s:%d: failed: %s (errno %d)\n", file, line, condition, errno);
    _exit(1);
}

void skip(const char* reason) {
    dprintf(STDERR_FILENO, "%s\n", reason);
    _exit(77);
}

void witness(long count) {
    for (long done = 0; done < count; ++done) __asm__ volatile("sqrtsd %%xmm0, %%xmm0" ::: "xmm0");
    witnessed(count);
}

void witnessed(long count) {
    __atomic_add_fetch(tally, count, __ATOMIC_RELAXED);
}

void handle(int signal, Handler* handler, int flags) {
    const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    CHECK(sigaction(signal, &action, NULL) == 0);
}

void block(int how, int signal) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    CHECK(sigprocmask(how, &set, NULL) == 0);
}

int is_blocked(int signal) {
    sigset_t set;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &set) == 0);
    return sigismember(&set, signal);
}

void use_alternate_stack(void) {
    const stack_t stack = {.ss_sp = map_pages(16, PROT_READ | PROT_WRITE), .ss_size = 16 * page};
    CHECK(sigaltstack(&stack, NULL) == 0);
}

void set_timer(long first, long interval) {
    const struct itimerval timer = {.it_interval.tv_usec = interval, .it_value.tv_usec = first};
    CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

char* map_pages(size_t count, int protection) {
    char* pages = mmap(NULL, count * page, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    return pages;
}

int wait_for(pid_t child) {
    int status = 0;
    CHECK(child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, WUNTRACED)) == child);
    return status;
}

int run_in_child(void (*body)(void)) {
    const pid_t child = fork();
    if (child == 0) {
        body();
        _exit(0);
    }
    return wait_for(child);
}

int died_of(int status, int signal) {
    return WIFSIGNALED(status) && WTERMSIG(status) == signal;
}

int main(int argc, char** argv) {
    program_path = argv[0];
    tally = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (const struct Case* next = __start_cases; next != __stop_cases; ++next) {
        if (argc == 1) {
            if (strncmp(next->name, "helper_", 7) != 0) puts(next->name);
        } else if (strcmp(next->name, argv[1]) == 0) {
            witness(1);
            next->run();
            witness(1);
            printf("witnesses %ld\n", *tally);
            return 0;
        }
    }
    CHECK(argc == 1);
}
