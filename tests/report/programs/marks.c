/* Regions of known work, in the way that the argument names. */
#include <likwid-marker.h>
#include <papi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tallis/tallis.h>
#include <unistd.h>

static void multiply(int times) {
    volatile double product = 1;
    while (times-- > 0) product *= 1.0001;
}

static void visit(const char* name, int times) {
    const char* kept = tallis_region_begin(name);
    multiply(times);
    tallis_region_end(kept);
}

static void* in_thread(void* name) {
    visit(name, 7);
    return NULL;
}

static void recur(int depth) {
    tallis_region_begin("recur");
    multiply(1);
    if (depth > 1) recur(depth - 1);
    tallis_region_end("recur");
}

static void run_threads(int count) {
    for (pthread_t thread; count-- > 0; pthread_join(thread, NULL))
        pthread_create(&thread, NULL, in_thread, "worker");
}

static void likwid(void) {
    LIKWID_MARKER_INIT;
    LIKWID_MARKER_REGISTER("a");
    visit("a", 999);
    LIKWID_MARKER_RESET("a");
    LIKWID_MARKER_START("a");
    multiply(1);
    LIKWID_MARKER_START("b");
    multiply(20);
    LIKWID_MARKER_STOP("a");
    multiply(300);
    LIKWID_MARKER_STOP("b");
    int size = 4;
    int calls = 0;
    double values[4] = {0};
    double seconds = 0;
    LIKWID_MARKER_GET("a", &size, values, &seconds, &calls);
    printf("%d %g %d %d\n", size, values[0], calls, seconds > 0);
    LIKWID_MARKER_CLOSE;
}

static __attribute__((destructor)) void at_exit(void) {
    if (getenv("LATE") != NULL) visit("late", 3);
}

#define WAY(name) (count > 1 && strcmp(words[1], name) == 0)

int main(int count, char** words) {
    if (WAY("likwid")) return likwid(), 0;
    if (WAY("stray")) return tallis_region_end("stray");
    if (WAY("empty")) {
        __asm__ volatile(
            "push %%rbx; push %%rbx; mov %0, %%rbx; mov %%rbx, %%rdi; call tallis_region_begin@plt;"
            "mov %%rbx, %%rdi; call tallis_region_end@plt; pop %%rbx; pop %%rbx; xor %%edi, %%edi;"
            "call exit@plt" ::"r"("empty"));
    }
    tallis_region_begin("outer");
    multiply(1000);
    for (int times = 10; times <= 30; times += 10) visit(count > 2 ? words[2] : "inner", times);
    if (WAY("threads")) run_threads(3);
    if (WAY("churn")) run_threads(4200);
    if (WAY("recur")) recur(10000);
    if (WAY("kill")) raise(SIGKILL);
    if (WAY("move") && chdir("/") != 0) return 1;
    if (WAY("exit")) multiply(5), exit(0);
    if (WAY("papi")) {
        PAPI_hl_region_begin("papi");
        multiply(4);
        PAPI_hl_region_end("papi");
    }
    for (int name = 0; WAY("many") && name < 3000; ++name) {
        char text[16];
        sprintf(text, "%d", name % 1500);
        visit(text, 1);
    }
    if (WAY("fork") && fork() == 0) visit("child", 5);
    wait(NULL);
    return tallis_region_end("outer");
}
