// Programs that restrict themselves, or that would notice the translator's own use of the system.
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "case.h"
#include "generated_code.h"

static void lock_all_memory(void) {
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) return;  // the limit is too low natively too
    char* code = map_pages(1, writable_code);
    write_function(code, 1);
    check_function(code, 1);
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss < 64 * 1024);
}

CASE(locking_all_memory_does_not_fill_ours) {
    CHECK(run_in_child(lock_all_memory) == 0);
}

CASE(a_write_to_a_file_shows_in_its_private_mapping) {
    FILE* file = tmpfile();
    char text[64] = {0};
    CHECK(ftruncate(fileno(file), page) == 0);
    const char* code = mmap(NULL, page, readable_code, MAP_PRIVATE, fileno(file), 0);
    if (code == MAP_FAILED) skip("temporary files cannot be executed");
    for (int version = 1; version <= 2; ++version) {
        write_function(text, version);
        CHECK(pwrite(fileno(file), text, sizeof text, 0) == sizeof text);
        check_function(code, version);
    }
}

CASE(code_ends_where_its_file_does) {
    const int file = memfd_create("code", 0);
    CHECK(ftruncate(file, page) == 0);
    char* code = mmap(NULL, 2 * page, writable_code, MAP_SHARED, file, 0);
    write_function(code + page - 6, 5);
    check_function(code + page - 6, 5);
}

static atomic_int is_done;

static void* keep_finding_new_code(void* unused) {
    char* code = map_pages(1, writable_code);
    for (int version = 0; version < 300; ++version) {
        CHECK(mprotect(code, page, PROT_READ | PROT_WRITE) == 0);
        write_function(code, version);
        CHECK(mprotect(code, page, readable_code) == 0);
        check_function(code, version);
    }
    is_done = 1;
    return NULL;
}

CASE(the_lowest_descriptor_stays_free_for_the_program) {
    const int lowest = dup(0);
    close(lowest);
    pthread_t other;
    CHECK(pthread_create(&other, NULL, keep_finding_new_code, NULL) == 0);
    while (!is_done) CHECK(dup(0) == lowest && close(lowest) == 0);
    CHECK(pthread_join(other, NULL) == 0);
}

CASE(an_ignored_trap_signal_wakes_nobody) {
    signal(SIGTRAP, SIG_IGN);
    const pid_t child = fork();
    if (child == 0) _exit(usleep(10000) | kill(getppid(), SIGTRAP));
    CHECK(usleep(50000) == 0 && wait_for(child) == 0);
}

// As Java does, to tell processors apart.
CASE(generated_code_runs_with_alignment_checks_on) {
    static const char function[] =
        "\x9c\x81\x0c\x24\x00\x00\x04\x00\x9d"  // pushf; or dword [rsp], AC; popf
        "\xb9\x01\x00\x00\x00\x9c\x58"          // mov ecx, 1; pushf; pop rax
        "\x9c\x81\x24\x24\xff\xff\xfb\xff\x9d"  // pushf; and dword [rsp], ~AC; popf
        "\xc3";
    char* code = map_pages(1, writable_code);
    for (int shift = 0; shift < 8; ++shift) {
        memcpy(code + shift, function, sizeof function);
        CHECK((((long (*)(void))(code + shift))() & 0x40100) == 0x40000);
    }
}

CASE(helper_executes_itself_again) {
    execl("/proc/self/exe", program_path, "helper_works", NULL);
    CHECK(0);
}

CASE(helper_runs_from_memory) {
    const int copy = memfd_create("copy", MFD_CLOEXEC);
    CHECK(sendfile(copy, open(program_path, O_RDONLY), NULL, 1 << 30) > 0);
    char* arguments[] = {program_path, "helper_executes_itself_again", NULL};
    fexecve(copy, arguments, environ);
    CHECK(0);
}

static void allow_only_exit_and_write(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
        skip("this kernel has no seccomp filters");
    }
}

static void keep_to_the_filter(void) {
    char* code = map_pages(1, writable_code);
    allow_only_exit_and_write();
    write_function(code, 2);
    check_function(code, 2);
    _exit(0);
}

static void break_the_filter(void) {
    allow_only_exit_and_write();
    _exit(getppid() > 0);
}

CASE(helper_a_filter_judges_the_programs_calls_alone) {
    CHECK(run_in_child(keep_to_the_filter) == 0);
    CHECK(died_of(run_in_child(break_the_filter), SIGSYS));
}

// The page can be executed and not read, so its instructions are unknown to us.
CASE(helper_calls_the_vsyscall_page) {
    if (system("grep -qF '[vsyscall]' /proc/self/maps") != 0) skip("there is no vsyscall page");
    CHECK(((long (*)(long*))0xffffffffff600400)(NULL) > 0);
}
