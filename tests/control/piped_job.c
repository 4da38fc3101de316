/* A job that waits on its standard input, does what each letter says, and answers with a line.
 * With COUNTS_ITSELF it also counts the events that its argument names. */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef COUNTS_ITSELF
#include <tallis/tallis.h>
#endif

enum { pages = 1000, page_size = 4096, rounds = 1000000 };

/* It faults in each page, stores a million times, and takes the same path every time. */
static void work(void) {
    volatile char* memory =
        mmap(NULL, pages * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void*)memory, pages * page_size, MADV_NOHUGEPAGE);
    unsigned random = 1;
    for (unsigned round = 0; round < rounds; ++round) {
        random = random * 1664525 + 1013904223;
        memory[(random >> 8) % (pages * page_size)] = 1;
        if (random >> 31) __asm__ volatile("nop");
    }
    munmap((void*)memory, pages * page_size);
}

static sem_t* semaphores;
enum { thread_may_work, child_may_work, orphan_may_work, work_done, semaphore_count };

static void* work_on_demand(void* semaphore) {
    for (;;) {
        sem_wait(semaphore);
        work();
        sem_post(&semaphores[work_done]);
    }
    return NULL;
}

/* It ends when the job does. */
static void fork_worker(int semaphore) {
    int ends[2];
    if (pipe(ends) != 0) abort();
    if (fork() == 0) {
        close(ends[1]);
        if (semaphore == orphan_may_work && fork() != 0) _exit(0);
        pthread_t thread;
        pthread_create(&thread, NULL, work_on_demand, &semaphores[semaphore]);
        char byte = 0;
        _exit((int)read(ends[0], &byte, 1));
    }
    if (semaphore == orphan_may_work) wait(NULL);
}

static void* spin(void* unused) {
    for (volatile unsigned sink = 0;; ++sink) {
    }
    return unused;
}

static void have_work_done(int semaphore) {
    sem_post(&semaphores[semaphore]);
    sem_wait(&semaphores[work_done]);
}

static void start_workers(void) {
    semaphores = mmap(NULL, semaphore_count * sizeof *semaphores, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int index = 0; index < semaphore_count; ++index) sem_init(&semaphores[index], 1, 0);
    fork_worker(child_may_work);
    fork_worker(orphan_may_work);
    pthread_t thread;
    pthread_create(&thread, NULL, work_on_demand, &semaphores[thread_may_work]);
}

#ifdef COUNTS_ITSELF
static tallis_set* set;

static void print_counts(void) {
    const tallis_snapshot* counts = tallis_take_snapshot(set);
    if (counts->status != TALLIS_OK) abort();
    for (size_t index = 0; index < counts->count; ++index)
        dprintf(STDOUT_FILENO, "%lld ", (long long)counts->readings[index].value);
    tallis_free_snapshot(counts);
}
#endif

int main(int count, char** arguments) {
#ifdef COUNTS_ITSELF
    set = tallis_create();
    if (count != 2 || tallis_add(set, arguments[1]) != TALLIS_OK) {
        fprintf(stderr, "%s\n", tallis_error(set));
        return 1;
    }
#else
    (void)count, (void)arguments;
#endif
    pthread_t thread;
    for (char letter = 0; read(STDIN_FILENO, &letter, 1) == 1;) {
        switch (letter) {
            case 'w': work(); break;
            case 'f': start_workers(); break;
            case 't': have_work_done(thread_may_work); break;
            case 'c': have_work_done(child_may_work); break;
            case 'o': have_work_done(orphan_may_work); break;
            case 's': pthread_create(&thread, NULL, spin, NULL); break;
            case 'p': dprintf(STDOUT_FILENO, "%d", getpid()); break;
#ifdef COUNTS_ITSELF
            case '[': tallis_start(set); break;
            case ']': tallis_stop(set); break;
            case '?': print_counts(); break;
#endif
            default: break;
        }
        if (write(STDOUT_FILENO, "\n", 1) != 1) return 1;
    }
    return 7;
}
