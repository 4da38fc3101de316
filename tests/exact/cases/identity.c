// What a program can learn about itself, which a loader in between could get wrong.
#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "case.h"

extern const Elf64_Ehdr __ehdr_start;
extern const char _start[];

CASE(proc_self_exe_is_the_program) {
    char link[PATH_MAX] = {0};
    CHECK(readlink("/proc/self/exe", link, sizeof link) > 0);
    CHECK(strcmp(link, realpath(program_path, NULL)) == 0);
    CHECK(strcmp(link, realpath("/proc/self/exe", NULL)) == 0);
    CHECK(readlinkat(AT_FDCWD, "/proc/thread-self/exe", link, 3) == 3);
    struct stat wanted, named, opened;
    CHECK(stat(program_path, &wanted) == 0 && stat("/proc/self/exe", &named) == 0);
    CHECK(fstat(open("/proc/self/exe", O_RDONLY), &opened) == 0);
    CHECK(named.st_ino == wanted.st_ino && opened.st_ino == wanted.st_ino);
}

CASE(the_name_and_command_line_are_the_programs) {
    char text[PATH_MAX] = {0};
    CHECK(prctl(PR_GET_NAME, text) == 0 && strncmp(text, basename(program_path), 15) == 0);
    const ssize_t size = read(open("/proc/self/cmdline", O_RDONLY), text, sizeof text);
    CHECK(strcmp(text, program_path) == 0 && strcmp(text + strlen(text) + 1, __func__) == 0);
    CHECK((size_t)size == strlen(program_path) + 1 + sizeof __func__);
}

CASE(the_auxiliary_vector_describes_the_program) {
    CHECK(getauxval(AT_ENTRY) == (unsigned long)_start);
    CHECK(getauxval(AT_PHDR) == (unsigned long)&__ehdr_start + __ehdr_start.e_phoff);
    CHECK(getauxval(AT_PHNUM) == __ehdr_start.e_phnum && getauxval(AT_SECURE) == 0);
    CHECK(strcmp((const char*)getauxval(AT_EXECFN), program_path) == 0);
    const char* interpreter = (const char*)getauxval(AT_BASE);
    CHECK(interpreter == NULL || memcmp(interpreter, ELFMAG, SELFMAG) == 0);
}

CASE(the_break_moves) {
    const intptr_t size = 256 << 20;
    char* start = sbrk(size);
    CHECK(start != (void*)-1 && sbrk(0) == start + size);
    start[size - 1] = 1;
    CHECK(sbrk(-size) == start + size && sbrk(size) == start && start[size - 1] == 0);
    CHECK(syscall(SYS_brk, 1) == (long)(start + size));
}

static int count_entries(const char* path) {
    DIR* folder = opendir(path);
    int count = 0;
    for (struct dirent* entry = NULL; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

CASE(no_descriptor_or_thread_is_added) {
    CHECK(dup(0) == 3 && close(3) == 0);
    CHECK(count_entries("/proc/self/fd") == 4);  // the standard three, and this listing's
    CHECK(count_entries("/proc/self/task") == 1);
}

CASE(the_vdso_tells_the_time) {
    for (int round = 0; round < 1000; ++round) {
        struct timespec before, now, after;
        syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &before);
        clock_gettime(CLOCK_MONOTONIC, &now);
        syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &after);
        CHECK(before.tv_sec <= now.tv_sec && now.tv_sec <= after.tv_sec);
        witness(1);
    }
}

CASE(syscall_leaves_the_programs_pc_and_flags) {
    long number = SYS_getpid;
    long pc_error = 0;
    long flags_error = 0;
    __asm__ volatile(
        "lea -128(%%rsp), %%rsp; stc; pushf; syscall\n"
        "1: lea 1b(%%rip), %%rdx; sub %%rdx, %%rcx; pop %%rdx; sub %%r11, %%rdx\n"
        "lea 128(%%rsp), %%rsp"
        : "+a"(number), "=c"(pc_error), "=d"(flags_error)::"r11");
    CHECK(number == getpid() && pc_error == 0 && flags_error == 0);
}

// What `tallis stat --stable` must fix.
CASE(helper_describes_its_world) {
    uint64_t drawn = 0;
    uint64_t given = 0;
    CHECK(getrandom(&drawn, sizeof drawn, 0) == sizeof drawn);
    memcpy(&given, (void*)getauxval(AT_RANDOM), sizeof given);
    printf("getrandom %lx\nAT_RANDOM %lx\n", drawn, given);
    printf("stack %p\nheap %p\nmapping %p\n", (void*)&drawn, malloc(1), map_pages(1, PROT_NONE));
    printf("program %p\nlibrary %p\n", _start, (void*)stdout);
    printf("grown %p\n", realloc(malloc(1 << 20), 64 << 20));
    printf("avx2 %d\n", !!__builtin_cpu_supports("avx2"));
    printf("avx512f %d\n", !!__builtin_cpu_supports("avx512f"));
}
