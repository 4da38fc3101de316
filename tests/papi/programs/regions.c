/* Regions of known work, in the way that the argument names. */
#include <papi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void multiply(int times) {
    volatile double product = 1;
    while (times-- > 0) product *= 1.0001;
}

static void* visit(void* name) {
    PAPI_hl_region_begin(name);
    multiply(100);
    PAPI_hl_region_end(name);
    return NULL;
}

int main(int count, char** words) {
    const char* way = count > 1 ? words[1] : "";
    if (PAPI_hl_region_begin("outer") != PAPI_OK) return 1;
    multiply(1000);
    PAPI_hl_read("outer");
    visit("a \"quoted\"\n\\name");
    if (strcmp(way, "thread") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, visit, "outer");
        pthread_join(thread, NULL);
    } else if (strcmp(way, "fork") == 0) {
        if (fork() == 0) exit(visit("child") != NULL);
        wait(NULL);
    } else if (strcmp(way, "stop") == 0) {
        PAPI_hl_stop();
        visit("after");
    } else if (strcmp(way, "unbalanced") == 0) {
        return PAPI_hl_region_end("never begun") != PAPI_EINVAL;
    }
    PAPI_hl_region_end("outer");
    return chdir("/");
}
