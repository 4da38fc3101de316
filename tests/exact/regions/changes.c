// Changes that the translator does not see being made: between two regions, or in an uncounted
// thread during one.
#include <dlfcn.h>
#include <unistd.h>

#include "../cases/generated_code.h"
#include "region.h"

static int version;
static char* code;

// `change` brings a new version, and `use` checks it and takes 300 * (version % 5) square roots.
static void check_noticed(int in_other_thread, void (*change)(void), void (*use)(void)) {
    start_bystander();
    tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_THREAD);
    int expected = 0;
    start(set);
    for (int round = 0; round < 8; ++round) {
        version = 1 + round % 2;
        if (in_other_thread) {
            ask_bystander(change);
        } else {
            stop(set);
            change();
            start(set);
        }
        use();
        expected += 300 * version;
        CHECK_COUNT(set, 0, expected);
    }
    stop(set);
}

#define CHANGE_CASES(name, change, use)   \
    CASE(name##_between_regions) {        \
        check_noticed(0, change, use);    \
    }                                     \
    CASE(name##_in_an_uncounted_thread) { \
        check_noticed(1, change, use);    \
    }

static void use_code(void) {
    check_function(code, version);
}

static void rewrite_in_place(void) {
    if (!code) code = map_pages(1, writable_code);
    write_function(code, version);
}

CHANGE_CASES(rewritten_code, rewrite_in_place, use_code)

static void rewrite_between_mprotects(void) {
    if (!code) code = map_pages(1, PROT_NONE);
    CHECK(mprotect(code, page, PROT_READ | PROT_WRITE) == 0);
    write_function(code, version);
    CHECK(mprotect(code, page, readable_code) == 0);
}

CHANGE_CASES(mprotect, rewrite_between_mprotects, use_code)

extern char text_page[];
__asm__(".pushsection .text; .balign 4096; text_page: .skip 4096; .popsection");

static void patch_own_text(void) {
    code = text_page;
    rewrite_between_mprotects();
}

CHANGE_CASES(patched_text, patch_own_text, use_code)

static void replace_plugin(void) {
    static void* plugin;
    if (plugin) CHECK(dlclose(plugin) == 0);
    plugin = open_plugin(version, (const char**)&code);
}

CHANGE_CASES(dlclose, replace_plugin, use_code)

static void work_300(int number, siginfo_t* info, void* context) {
    witness(300);
}

static void work_600(int number, siginfo_t* info, void* context) {
    witness(600);
}

static void replace_handler(void) {
    static Handler* previous;
    struct sigaction seen;
    CHECK(sigaction(SIGUSR1, NULL, &seen) == 0 && seen.sa_sigaction == previous);
    previous = version == 1 ? work_300 : work_600;
    handle(SIGUSR1, previous, 0);
}

static void raise_signal(void) {
    raise(SIGUSR1);
}

CHANGE_CASES(sigaction, replace_handler, raise_signal)

static void open_code(int number, siginfo_t* info, void* context) {
    CHECK(info->si_addr == code && mprotect(code, page, readable_code) == 0);
    witness(300 * version);
}

static void close_code(void) {
    if (!code) write_function(code = map_pages(1, writable_code), 0);
    handle(SIGSEGV, open_code, 0);
    CHECK(mprotect(code, page, PROT_READ) == 0);
}

static void run_closed_code(void) {
    check_function(code, 0);
}

CHANGE_CASES(lost_permission, close_code, run_closed_code)

static volatile int handled;

static void note_signal(int number, siginfo_t* info, void* context) {
    witness(1);
    ++handled;
}

CASE(a_handler_set_in_a_region_serves_uncounted_code_too) {
    start_bystander();
    tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_THREAD);
    start(set);
    handle(SIGUSR1, note_signal, 0);
    ask_bystander(raise_signal);
    raise_signal();
    stop(set);
    raise_signal();
    struct sigaction seen;
    CHECK(sigaction(SIGUSR1, NULL, &seen) == 0 && seen.sa_sigaction == note_signal);
    CHECK(handled == 3);
    CHECK_COUNT(set, 0, 1);
}
