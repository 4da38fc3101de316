/* Cancels a thread that waits in read. Built with -fexceptions, its clean-up needs the unwinder. */
#include <pthread.h>
#include <unistd.h>

#include "check.h"

static int ends[2];

static void say(void* words) {
    puts(words);
}

static void* wait_for_good(void* unused) {
    char byte;
    pthread_cleanup_push(say, "cleaned up");
    CHECK(read(ends[0], &byte, 1) < 0);
    pthread_cleanup_pop(0);
    return unused;
}

int main(void) {
    pthread_t thread;
    void* result = NULL;
    CHECK(pipe(ends) == 0 && pthread_create(&thread, NULL, wait_for_good, NULL) == 0);
    usleep(20000);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    return result != PTHREAD_CANCELED;
}
