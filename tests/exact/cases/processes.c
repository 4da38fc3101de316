// Children and exec.
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

static char* helper[] = {"any name", "helper_works", NULL};

CASE(helper_works) {
    witness(1000);
}

static volatile int generation;

static void fork_further(void) {
    witness(++generation);
    if (generation < 6) CHECK(run_in_child(fork_further) == 0);
}

CASE(fork_copies_memory_and_not_counts) {
    witness(500);
    CHECK(run_in_child(fork_further) == 0 && generation == 0);
    struct clone_args arguments = {.exit_signal = SIGCHLD};
    const long child = syscall(SYS_clone3, &arguments, sizeof arguments);
    if (child == 0) {
        fork_further();
        _exit(0);
    }
    CHECK(child == -1 ? errno == ENOSYS : wait_for((pid_t)child) == 0);
}

static void* fork_repeatedly(void* unused) {
    for (int round = 0; round < 5; ++round) CHECK(run_in_child(fork_further) == 0);
    return NULL;
}

CASE(threads_fork_at_once) {
    pthread_t other;
    CHECK(pthread_create(&other, NULL, fork_repeatedly, NULL) == 0);
    fork_repeatedly(NULL);
    CHECK(pthread_join(other, NULL) == 0);
}

static void take_signal(int number, siginfo_t* info, void* context) {
    witness(1);
    ++generation;
}

CASE(vfork_shares_memory_and_not_handlers) {
    handle(SIGUSR1, take_signal, 0);
    const pid_t child = vfork();
    if (child == 0) {
        witness(40);
        generation = 7;
        signal(SIGUSR1, SIG_IGN);
        _exit(3);
    }
    CHECK(generation == 7 && WEXITSTATUS(wait_for(child)) == 3);
    raise(SIGUSR1);
    CHECK(generation == 8);
}

CASE(spawned_programs_are_followed) {
    pid_t child = vfork();
    if (child == 0) {
        execv(program_path, helper);
        _exit(1);
    }
    CHECK(wait_for(child) == 0);
    CHECK(posix_spawn(&child, program_path, NULL, NULL, helper, environ) == 0);
    CHECK(wait_for(child) == 0);
    CHECK(posix_spawn(&child, "/no/such/program", NULL, NULL, helper, environ) == ENOENT);
    CHECK(WEXITSTATUS(system("exit 5")) == 5);
}

static void execute_own_link(void) {
    execve("/proc/self/exe", helper, (char*[]){NULL});
    CHECK(!"exec");
}

static void execute_descriptor(void) {
    fexecve(open(program_path, O_RDONLY | O_CLOEXEC), helper, environ);
    CHECK(!"exec");
}

static void execute_after_closing_everything(void) {
    CHECK(close_range(3, ~0U, 0) == 0 && chdir("/") == 0 && clearenv() == 0);
    execute_own_link();
}

static void* execute_in_thread(void* unused) {
    witness(20);
    execute_own_link();
    return NULL;
}

static void execute_from_second_thread(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, execute_in_thread, NULL) == 0);
    pthread_join(thread, NULL);
}

CASE(every_kind_of_exec_is_followed) {
    CHECK(run_in_child(execute_own_link) == 0);
    CHECK(run_in_child(execute_descriptor) == 0);
    CHECK(run_in_child(execute_after_closing_everything) == 0);
    CHECK(run_in_child(execute_from_second_thread) == 0);
}

CASE(helper_checks_what_it_inherited) {
    sigset_t pending;
    CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL && signal(SIGSEGV, SIG_DFL) == SIG_IGN);
    CHECK(is_blocked(SIGHUP) && !is_blocked(SIGINT));
    CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGHUP));
    CHECK(fcntl(50, F_GETFD) == 0 && fcntl(51, F_GETFD) == -1);
    CHECK(strcmp(program_path, "a name") == 0);
    CHECK(strcmp(environ[0], "ONLY=this") == 0 && environ[1] == NULL);
}

static void execute_with_state(void) {
    handle(SIGUSR1, take_signal, 0);
    signal(SIGSEGV, SIG_IGN);
    block(SIG_BLOCK, SIGHUP);
    raise(SIGHUP);
    CHECK(dup2(0, 50) == 50 && dup3(0, 51, O_CLOEXEC) == 51);
    execle(program_path, "a name", "helper_checks_what_it_inherited", NULL,
           (char*[]){"ONLY=this", NULL});
    CHECK(!"exec");
}

CASE(exec_keeps_and_drops_the_right_state) {
    CHECK(run_in_child(execute_with_state) == 0);
}

static int exec_error(const char* content, mode_t mode) {
    const int file = open("candidate", O_WRONLY | O_CREAT | O_TRUNC, mode);
    CHECK(write(file, content, strlen(content)) >= 0 && close(file) == 0);
    execv("./candidate", helper);
    const int error = errno;
    unlink("candidate");
    return error;
}

CASE(a_failed_exec_returns_its_error) {
    handle(SIGUSR1, take_signal, 0);
    CHECK(execv("/no/such/program", helper) == -1 && errno == ENOENT);
    CHECK(execv("/", helper) == -1 && errno == EACCES);
    char* unreadable = map_pages(1, PROT_NONE);
    CHECK(execv(unreadable, helper) == -1 && errno == EFAULT);
    CHECK(execv(program_path, (char*[]){"name", unreadable, NULL}) == -1 && errno == EFAULT);
    char* huge = memset(calloc(1, 200001), 'x', 200000);
    CHECK(execv(program_path, (char*[]){"name", huge, NULL}) == -1 && errno == E2BIG);
    CHECK(exec_error("#!/bin/sh\n", 0644) == EACCES);
    CHECK(exec_error("no format\n", 0755) == ENOEXEC);
    CHECK(exec_error("\177ELF\2\1\1", 0755) == ENOEXEC);
    CHECK(exec_error("#!/no/such/interpreter\n", 0755) == ENOENT);
    CHECK(exec_error("#!./candidate\n", 0755) == ELOOP);
    raise(SIGUSR1);
    CHECK(generation == 1);
}

static void kill_self(void) {
    witness(33);
    raise(SIGKILL);
}

CASE(a_child_killed_in_a_system_call_is_counted) {
    CHECK(died_of(run_in_child(kill_self), SIGKILL));
}

CASE(the_program_has_no_children_but_its_own) {
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
}
