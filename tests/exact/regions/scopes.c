// Whose work a set counts.
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "region.h"

static void work_10(void) {
    witness(10);
}

static void work_100(void) {
    witness(100);
}

static void* work_1000(void* unused) {
    witness(1000);
    return NULL;
}

// With the two roots that every case takes, that makes 10,000.
CASE(helper_works_10000) {
    witness(9998);
}

// Each kind of worker has its own decimal digit.
static void work_everywhere(void) {
    witness(1);
    ask_bystander(work_10);
    CHECK(run_in_child(work_100) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work_1000, NULL) == 0 && pthread_join(thread, NULL) == 0);
    pid_t child = 0;
    char* arguments[] = {program_path, "helper_works_10000", NULL};
    CHECK(posix_spawn(&child, program_path, NULL, NULL, arguments, environ) == 0);
    CHECK(wait_for(child) == 0);
}

static void check_scope(tallis_scope scope, int expected) {
    start_bystander();
    tallis_set* set = make_set(WITNESS_EVENT, scope);
    for (int time = 1; time <= 3; ++time) {
        start(set);
        work_everywhere();
        stop(set);
        work_everywhere();
        CHECK_COUNT(set, 0, time * expected);
    }
}

CASE(thread_scope_counts_the_thread) {
    check_scope(TALLIS_SCOPE_THREAD, 1);
}

CASE(descendants_scope_adds_what_it_starts) {
    check_scope(TALLIS_SCOPE_DESCENDANTS, 11101);
}

CASE(process_scope_adds_threads_that_already_run) {
    check_scope(TALLIS_SCOPE_PROCESS, 11111);
}

CASE(sets_of_every_scope_run_at_once) {
    start_bystander();
    tallis_set* sets[3];
    for (int scope = 0; scope < 3; ++scope) sets[scope] = make_set(WITNESS_EVENT, scope);
    for (int scope = 0; scope < 3; ++scope) start(sets[scope]);
    work_everywhere();
    for (int scope = 0; scope < 3; ++scope) stop(sets[scope]);
    CHECK_COUNT(sets[TALLIS_SCOPE_THREAD], 0, 1);
    CHECK_COUNT(sets[TALLIS_SCOPE_DESCENDANTS], 0, 11101);
    CHECK_COUNT(sets[TALLIS_SCOPE_PROCESS], 0, 11111);
}

static int orders[2];
static int answers[2];

// The byte says how many roots to take. For an odd number, a new process takes them.
static void* serve_orders(void* unused) {
    for (char roots = 0; read(orders[0], &roots, 1) == 1 && roots != 0;) {
        if (roots % 2 != 0)
            CHECK(run_in_child(work_100) == 0);
        else
            witness(roots);
        CHECK(write(answers[1], &roots, 1) == 1);
    }
    return NULL;
}

static void place_order(char roots) {
    CHECK(write(orders[1], &roots, 1) == 1 && read(answers[0], &roots, 1) == 1);
}

enum { orders_descriptor = 50, answers_descriptor };

CASE(helper_serves_orders) {
    orders[0] = orders_descriptor;
    answers[1] = answers_descriptor;
    serve_orders(NULL);
}

static pid_t server;

static void start_serving_thread(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, serve_orders, NULL) == 0);
}

static void fork_server(void) {
    server = fork();
    if (server != 0) return;
    close(orders[1]);
    serve_orders(NULL);
    _exit(0);
}

static void execute_server(void) {
    server = fork();
    if (server != 0) return;
    close(orders[1]);
    dup2(orders[0], orders_descriptor);
    dup2(answers[1], answers_descriptor);
    execl(program_path, program_path, "helper_serves_orders", NULL);
    _exit(1);
}

static tallis_set* start_in_a_period(tallis_scope scope, void (*start_server)(void)) {
    CHECK(pipe(orders) == 0 && pipe(answers) == 0);
    tallis_set* set = make_set(WITNESS_EVENT, scope);
    start(set);
    start_server();
    place_order(2);
    stop(set);
    CHECK(tallis_reset(set) == TALLIS_OK);
    return set;
}

static void check_later_periods(void (*start_server)(void)) {
    for (int scope = TALLIS_SCOPE_DESCENDANTS; scope <= TALLIS_SCOPE_PROCESS; ++scope) {
        tallis_set* set = start_in_a_period(scope, start_server);
        for (int time = 1; time <= 3; ++time) {
            place_order(50);
            place_order(1);
            start(set);
            place_order(10);
            place_order(1);
            stop(set);
            CHECK_COUNT(set, 0, time * 110);
        }
        tallis_destroy(set);
        place_order(2);
        CHECK(write(orders[1], "", 1) == 1);
        if (server != 0)
            CHECK(wait_for(server) == 0);
        else
            usleep(20000);
    }
}

CASE(a_thread_from_an_earlier_period_is_counted) {
    check_later_periods(start_serving_thread);
}

CASE(a_forked_child_from_an_earlier_period_is_counted) {
    check_later_periods(fork_server);
}

CASE(a_program_from_an_earlier_period_is_counted) {
    check_later_periods(execute_server);
}

static void fork_spinning_server(void) {
    server = fork();
    if (server != 0) return;
    serve_orders(NULL);
    CHECK(write(answers[1], "", 1) == 1);
    for (;;) witness(1);
}

CASE(a_child_that_is_killed_between_periods_spoils_none) {
    tallis_set* set = start_in_a_period(TALLIS_SCOPE_PROCESS, fork_spinning_server);
    place_order(0);
    usleep(20000);
    CHECK(kill(server, SIGKILL) == 0 && waitpid(server, NULL, 0) == server);
    start(set);
    work_10();
    stop(set);
    CHECK_COUNT(set, 0, 10);
}

CASE(sets_that_outlive_their_children_use_nothing_up) {
    for (int kept = 0; kept < 70; ++kept) {
        tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_PROCESS);
        start(set);
        CHECK(run_in_child(work_10) == 0);
        stop(set);
    }
}

// In memory that a child shares. Waiting for it makes no system call, so nothing is published.
static volatile int* step;

static void share_step(void) {
    step = mmap(NULL, sizeof *step, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(step != MAP_FAILED);
}

static void await_step(int awaited) {
    while (*step != awaited) continue;
}

CASE(a_child_that_is_suspended_at_a_start_makes_the_count_incomplete) {
    share_step();
    tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_DESCENDANTS);
    start(set);
    const pid_t child = fork();
    while (child == 0) {
        await_step(1);
        witness(1000);
        *step = 2;
    }
    stop(set);
    // The first rounds publish, since they leave the cache to have their code translated.
    for (int round = 0; round < 5; ++round) {
        *step = 1;
        await_step(2);
    }
    CHECK(kill(child, SIGSTOP) == 0 && waitpid(child, NULL, WUNTRACED) == child);
    CHECK(tallis_reset(set) == TALLIS_OK);
    start(set);
    CHECK(kill(child, SIGCONT) == 0);
    work_10();
    stop(set);
    int64_t count = 0;
    const tallis_status status = tallis_read(set, &count, 1);
    CHECK(tallis_reset(set) == TALLIS_OK);
    start(set);
    work_10();
    stop(set);
    CHECK(kill(child, SIGKILL) == 0);
    CHECK(status == TALLIS_INCOMPLETE || count == 10);
    CHECK_COUNT(set, 0, 10);
}

CASE(a_child_that_hides_its_memory_is_counted_or_the_count_is_incomplete) {
    share_step();
    tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_DESCENDANTS);
    // Nothing is hidden from root.
    if (geteuid() == 0 && setuid(65534) != 0) skip("root cannot become another user here");
    start(set);
    const pid_t child = fork();
    if (child == 0) {
        CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
        *step = 1;
        await_step(2);
        work_100();
        _exit(0);
    }
    await_step(1);
    usleep(20000);
    stop(set);
    CHECK(tallis_reset(set) == TALLIS_OK);
    start(set);
    *step = 2;
    CHECK(wait_for(child) == 0);
    stop(set);
    int64_t count = 0;
    CHECK(tallis_read(set, &count, 1) == TALLIS_INCOMPLETE || count == 100);
}

CASE(what_a_child_starts_between_periods_is_counted) {
    share_step();
    tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_DESCENDANTS);
    start(set);
    const pid_t child = fork();
    if (child == 0) {
        await_step(1);
        const pid_t grandchild = fork();
        if (grandchild != 0) _exit(wait_for(grandchild));
        *step = 2;
        await_step(3);
        work_100();
        _exit(0);
    }
    stop(set);
    *step = 1;
    await_step(2);
    start(set);
    *step = 3;
    CHECK(wait_for(child) == 0);
    stop(set);
    CHECK_COUNT(set, 0, 100);
}

static tallis_set* shared_set;

static void count_10(void) {
    start(shared_set);
    work_10();
    stop(shared_set);
}

static void count_bystander_10(void) {
    start(shared_set);
    ask_bystander(work_10);
    stop(shared_set);
}

CASE(a_descendant_that_starts_the_set_stays_a_descendant) {
    shared_set = make_set(WITNESS_EVENT, TALLIS_SCOPE_DESCENDANTS);
    start(shared_set);
    start_bystander();
    stop(shared_set);
    ask_bystander(count_10);
    count_bystander_10();
    CHECK_COUNT(shared_set, 0, 20);

    // The next set takes over the group, and to it the thread is a stranger.
    tallis_destroy(shared_set);
    shared_set = make_set(WITNESS_EVENT, TALLIS_SCOPE_DESCENDANTS);
    ask_bystander(count_10);
    count_bystander_10();
    CHECK_COUNT(shared_set, 0, 10);
}

static void* wait_for_ever(void* unused) {
    for (;;) pause();
    return NULL;
}

static void start_idle_thread(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, wait_for_ever, NULL) == 0);
}

static pthread_t idler;

static void start_idler(void) {
    CHECK(pthread_create(&idler, NULL, serve_orders, NULL) == 0);
}

static void end_idler(void) {
    CHECK(write(orders[1], "", 1) == 1 && pthread_join(idler, NULL) == 0);
}

static void end_server(void) {
    CHECK(write(orders[1], "", 1) == 1 && wait_for(server) == 0);
}

static void kill_server(void) {
    CHECK(kill(server, SIGKILL) == 0 && waitpid(server, NULL, 0) == server);
}

static void check_groups_are_reclaimed(void (*start_member)(void), void (*end_member)(void)) {
    shared_set = make_set(WITNESS_EVENT, TALLIS_SCOPE_DESCENDANTS);
    start(shared_set);
    start_bystander();
    stop(shared_set);
    tallis_set* sets[70];
    for (int kept = 0; kept < 70; ++kept) {
        sets[kept] = start_in_a_period(TALLIS_SCOPE_DESCENDANTS, start_member);
        end_member();
    }
    count_bystander_10();
    CHECK_COUNT(shared_set, 0, 10);

    // The first two have lost their groups, and must leave the new owners' alone.
    for (int kept = 63; kept < 70; ++kept) start(sets[kept]);
    tallis_destroy(sets[0]);
    start(sets[1]);
    work_10();
    stop(sets[1]);
    work_100();
    CHECK_COUNT(sets[1], 0, 10);
    for (int kept = 63; kept < 70; ++kept) CHECK_COUNT(sets[kept], 0, 110);
}

CASE(stopped_sets_whose_threads_have_ended_use_nothing_up) {
    check_groups_are_reclaimed(start_idler, end_idler);
}

CASE(stopped_sets_whose_children_have_ended_use_nothing_up) {
    check_groups_are_reclaimed(fork_server, end_server);
}

CASE(stopped_sets_whose_children_were_killed_use_nothing_up) {
    check_groups_are_reclaimed(fork_server, kill_server);
}

CASE(stopped_sets_with_a_living_child_are_kept_and_the_refusal_says_so) {
    CHECK(pipe(orders) == 0 && pipe(answers) == 0);
    tallis_set* sets[65];
    for (int kept = 0; kept < 65; ++kept)
        sets[kept] = make_set(WITNESS_EVENT, TALLIS_SCOPE_DESCENDANTS);
    for (int kept = 0; kept < 64; ++kept) start(sets[kept]);
    fork_server();
    for (int kept = 0; kept < 64; ++kept) stop(sets[kept]);
    CHECK(tallis_start(sets[64]) != TALLIS_OK);
    CHECK(strstr(tallis_error(sets[64]), "destroy one") != NULL);
    tallis_destroy(sets[0]);
    start(make_set(WITNESS_EVENT, TALLIS_SCOPE_DESCENDANTS));
    start(sets[1]);
    place_order(10);
    CHECK_COUNT(sets[1], 0, 10);
    end_server();
}

CASE(process_scope_finds_a_thread_that_takes_the_place_of_one_that_ended) {
    tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_PROCESS);
    CHECK(pipe(orders) == 0 && pipe(answers) == 0);
    start_idle_thread();
    for (int time = 1; time <= 20; ++time) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, serve_orders, NULL) == 0);
        start(set);
        place_order(10);
        stop(set);
        CHECK_COUNT(set, 0, time * 10);
        CHECK(write(orders[1], "", 1) == 1 && pthread_join(thread, NULL) == 0);
    }
}

static volatile long order;

static void* spin_for_orders(void* unused) {
    for (;;) {
        while (order == 0) continue;
        witness(order);
        order = 0;
    }
    return NULL;
}

static void have_spinner_work(long count) {
    order = count;
    while (order != 0) usleep(100);
}

CASE(process_scope_catches_and_releases_a_thread_that_never_enters_the_kernel) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, spin_for_orders, NULL) == 0);
    tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_PROCESS);
    for (int time = 1; time <= 20; ++time) {
        have_spinner_work(1000);
        start(set);
        have_spinner_work(7);
        CHECK_COUNT(set, 0, time * 7);  // while the thread still runs
        stop(set);
    }
}

static int ends[2];

// Unlike a read, a poll is never restarted after a handler.
static void* poll_and_work(void* unused) {
    CHECK(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 60000) == 1);
    return work_1000(NULL);
}

CASE(process_scope_does_not_interrupt_a_sleeping_thread) {
    pthread_t thread;
    CHECK(pipe(ends) == 0 && pthread_create(&thread, NULL, poll_and_work, NULL) == 0);
    tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_PROCESS);
    usleep(20000);
    start(set);
    stop(set);
    start(set);
    CHECK(write(ends[1], "x", 1) == 1 && pthread_join(thread, NULL) == 0);
    stop(set);
    CHECK_COUNT(set, 0, 1000);
}

static void block_everything(void) {
    sigset_t all;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
}

CASE(process_scope_counts_a_thread_that_blocks_signals_or_says_that_it_cannot) {
    start_bystander();
    ask_bystander(block_everything);
    tallis_set* set = make_set(WITNESS_EVENT, TALLIS_SCOPE_PROCESS);
    if (tallis_start(set) != TALLIS_OK) skip(tallis_error(set));
    ask_bystander(work_10);
    int64_t count = 0;
    CHECK(tallis_read(set, &count, 1) == TALLIS_INCOMPLETE || count == 10);
}

enum { matrix_order = 48 };
typedef double Matrix[matrix_order][matrix_order];

static int64_t count_multiply(int threads) {
    static Matrix left, right;
    static volatile Matrix product;
    tallis_set* set = make_set("double-operations", TALLIS_SCOPE_PROCESS);
    for (int warm = 0; warm < 2; ++warm) {
        if (warm) start(set);
#pragma omp parallel for num_threads(threads) schedule(static)
        for (int row = 0; row < matrix_order; ++row) {
            CHECK(omp_get_num_threads() == threads);
            for (int inner = 0; inner < matrix_order; ++inner) {
                for (int column = 0; column < matrix_order; ++column) {
                    const volatile double* factor = &left[row][inner];
                    product[row][column] += *factor * right[inner][column];
                }
            }
        }
    }
    stop(set);
    return count_of(set, 0);
}

CASE(a_warm_openmp_pool_gives_the_one_thread_flop_count) {
    const int64_t flops = 2 * matrix_order * matrix_order * matrix_order;
    CHECK(count_multiply(2) == flops);
    CHECK(count_multiply(1) == flops);
}
