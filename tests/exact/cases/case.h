// Cases that check their own behaviour, and that say how many square roots they took.
//
// Nothing else in these programs takes one, so the square root is a witness: its count is known
// exactly, however threads and signals interleave.
#pragma once

#include <signal.h>
#include <stddef.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { page = 4096 };

struct Case {
    const char* name;
    void (*run)(void);
};

// A name that starts with `helper_` is left out of the list; other cases execute it.
#define CASE(name)                                                                            \
    static void name(void);                                                                   \
    __attribute__((used, section("cases"))) static const struct Case case_of_##name = {#name, \
                                                                                       name}; \
    static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

__attribute__((noreturn)) void fail(const char* file, int line, const char* condition);
__attribute__((noreturn)) void skip(const char* reason);

// Takes square roots, and adds them to the tally, which forked children share.
void witness(long count);
// Adds to the tally those that other code took.
void witnessed(long count);

typedef void Handler(int signal, siginfo_t* info, void* context);
void handle(int signal, Handler* handler, int flags);
void block(int how, int signal);
int is_blocked(int signal);
void use_alternate_stack(void);

// SIGALRM after `first` microseconds and then at every `interval`; 0 means never.
void set_timer(long first, long interval);

char* map_pages(size_t count, int protection);
int wait_for(pid_t child);
// Returns the wait status.
int run_in_child(void (*body)(void));
int died_of(int status, int signal);

// The path that this program was started by.
extern char* program_path;

#ifdef __cplusplus
}
#endif
