#include "region.h"

#include <pthread.h>
#include <semaphore.h>

static void require(tallis_set* set, tallis_status status) {
    if (status != TALLIS_OK) fail(__FILE__, __LINE__, tallis_error(set));
}

tallis_set* make_set(const char* events, tallis_scope scope) {
    tallis_set* set = tallis_create();
    require(set, tallis_set_method(set, TALLIS_METHOD_EXACT));
    require(set, tallis_set_scope(set, scope));
    require(set, tallis_add(set, events));
    return set;
}

void start(tallis_set* set) {
    require(set, tallis_start(set));
}

void stop(tallis_set* set) {
    require(set, tallis_stop(set));
}

int64_t count_of(tallis_set* set, size_t index) {
    int64_t values[8];
    require(set, tallis_read(set, values, 8));
    return values[index];
}

void check_count(const char* file, int line, tallis_set* set, size_t index, int64_t expected) {
    const int64_t counted = count_of(set, index);
    if (counted == expected) return;
    char text[80];
    snprintf(text, sizeof text, "counted %ld, not %ld", counted, expected);
    fail(file, line, text);
}

static sem_t asked, done;
static void (*next_errand)(void);

// No signal of the program's comes here, so an interrupted wait is the translator's doing.
static void* run_errands(void* unused) {
    while (sem_post(&done) == 0 && sem_wait(&asked) == 0) next_errand();
    CHECK(!"an undisturbed wait");
}

void start_bystander(void) {
    pthread_t thread;
    CHECK(sem_init(&asked, 0, 0) == 0 && sem_init(&done, 0, 0) == 0);
    CHECK(pthread_create(&thread, NULL, run_errands, NULL) == 0 && sem_wait(&done) == 0);
}

void ask_bystander(void (*errand)(void)) {
    next_errand = errand;
    CHECK(sem_post(&asked) == 0 && sem_wait(&done) == 0);
}
