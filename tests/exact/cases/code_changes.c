// Code that is written, rewritten, moved and removed while the program runs.
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#include "case.h"
#include "generated_code.h"

enum { versions = 40, read_write = PROT_READ | PROT_WRITE };

static void rewrite_repeatedly(char* written, const char* executed) {
    for (int version = 0; version < versions; ++version) {
        write_function(written, version);
        check_function(executed, version);
    }
}

CASE(writable_code_is_rewritten_in_place) {
    char* code = map_pages(2, writable_code);
    rewrite_repeatedly(code, code);
    rewrite_repeatedly(code + page - 3, code + page - 3);
}

CASE(code_is_rewritten_between_mprotects) {
    char* code = map_pages(1, read_write);
    for (int version = 0; version < versions; ++version) {
        write_function(code, version);
        CHECK(mprotect(code, page, version % 2 ? readable_code : PROT_EXEC) == 0);
        check_function(code, version);
        CHECK(mprotect(code, page, read_write) == 0);
    }
}

static int code_file(void) {
    const int file = memfd_create("code", 0);
    CHECK(ftruncate(file, page) == 0);
    return file;
}

CASE(code_is_rewritten_through_a_second_mapping) {
    const int file = code_file();
    char* executed = mmap(NULL, page, readable_code, MAP_SHARED, file, 0);
    rewrite_repeatedly(mmap(NULL, page, read_write, MAP_SHARED, file, 0), executed);
}

CASE(code_is_rewritten_through_its_file) {
    const int file = code_file();
    const char* executed = mmap(NULL, page, readable_code, MAP_SHARED, file, 0);
    for (int version = 0; version < versions; ++version) {
        char code[32] = {0};
        write_function(code, version);
        CHECK(pwrite(file, code, sizeof code, 0) == sizeof code);
        check_function(executed, version);
    }
}

CASE(code_is_rewritten_by_a_system_call) {
    char* executed = map_pages(1, writable_code);
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (int version = 0; version < versions; ++version) {
        char code[32] = {0};
        write_function(code, version);
        CHECK(write(ends[1], code, 32) == 32 && read(ends[0], executed, 32) == 32);
        check_function(executed, version);
    }
}

CASE(code_is_rewritten_by_another_process) {
    const int segment = shmget(IPC_PRIVATE, page, 0700);
    char* written = shmat(segment, NULL, 0);
    const char* executed = shmat(segment, NULL, SHM_EXEC | SHM_RDONLY);
    CHECK(shmctl(segment, IPC_RMID, NULL) == 0);
    for (int version = 0; version < 5; ++version) {
        const pid_t child = fork();
        if (child == 0) {
            write_function(written, version);
            _exit(0);
        }
        CHECK(wait_for(child) == 0);
        check_function(executed, version);
    }
}

CASE(an_instruction_rewrites_the_next) {
    // mov [rip + 1], edi; mov eax, 0; ret
    char* code = memcpy(map_pages(1, writable_code), "\x89\x3d\1\0\0\0\xb8\0\0\0\0\xc3", 12);
    for (int value = 0; value < 1000; ++value) CHECK(((int (*)(int))code)(value) == value);

    // mov [rip], edi; four bytes that become a square root or a nop; ret
    memcpy(code, "\x89\x3d\0\0\0\0\x90\x90\x90\x90\xc3", 11);
    for (int round = 0; round < 1000; ++round) {
        ((void (*)(unsigned))code)(round % 2 ? 0xc0510ff2 : 0x90909090);
    }
    witnessed(500);
}

CASE(data_shares_a_page_with_hot_code) {
    // inc dword [rip + 0x7fa]; dec edi; jnz back; ret
    char* code = memcpy(map_pages(1, writable_code), "\xff\x05\xfa\7\0\0\xff\xcf\x75\xf6\xc3", 11);
    ((void (*)(int))code)(200000);
    CHECK(*(int*)(code + 0x800) == 200000);
}

CASE(the_target_of_a_direct_jump_is_replaced) {
    char* code = memcpy(map_pages(2, read_write), "\xe9\xfb\x0f\0\0", 5);  // to the next page
    CHECK(mprotect(code, page, readable_code) == 0);
    for (int version = 0; version < versions; ++version) {
        const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
        if (version % 2) CHECK(munmap(code + page, page) == 0);
        CHECK(mmap(code + page, page, read_write, flags, -1, 0) == code + page);
        write_function(code + page, version);
        CHECK(mprotect(code + page, page, readable_code) == 0);
        check_function(code, version);
    }
}

CASE(mremap_moves_code_over_code) {
    char* target = map_pages(1, PROT_NONE);
    for (int version = 0; version < versions; ++version) {
        char* code = map_pages(1, read_write);
        write_function(code, version);
        CHECK(mprotect(code, page, readable_code) == 0);
        check_function(code, version);
        CHECK(mremap(code, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target);
        check_function(target, version);
    }
}

CASE(madvise_brings_back_the_files_code) {
    const int file = code_file();
    write_function(mmap(NULL, page, read_write, MAP_SHARED, file, 0), 1);
    char* code = mmap(NULL, page, read_write, MAP_PRIVATE, file, 0);
    write_function(code, 2);
    CHECK(mprotect(code, page, readable_code) == 0);
    check_function(code, 2);
    CHECK(madvise(code, page, MADV_DONTNEED) == 0);
    check_function(code, 1);
}

extern char patched_function[];
__asm__(
    ".pushsection .text; .balign 32; patched_function: xor %eax, %eax; ret; .skip 29; .popsection");

CASE(the_programs_own_text_is_patched) {
    check_function(patched_function, 0);
    CHECK(mprotect(patched_function - (size_t)patched_function % page, page, writable_code) == 0);
    rewrite_repeatedly(patched_function, patched_function);
}

// As debuggers and hot patchers do, past the page's protection.
CASE(code_is_patched_through_proc_self_mem) {
    check_function(patched_function, 0);
    char code[32] = {0};
    write_function(code, 3);
    const int memory = open("/proc/self/mem", O_RDWR);
    if (pwrite(memory, code, 32, (off_t)patched_function) != 32) skip("this kernel forbids it");
    check_function(patched_function, 3);
}

static char* shared_code;

static void run_shared_code(void) {
    ((void (*)(void))shared_code)();
}

CASE(code_that_was_taken_away_faults) {
    shared_code = map_pages(1, writable_code);
    write_function(shared_code, 0);
    check_function(shared_code, 0);
    CHECK(mprotect(shared_code, page, read_write) == 0);
    CHECK(died_of(run_in_child(run_shared_code), SIGSEGV));
    CHECK(mprotect(shared_code, page, readable_code) == 0);
    check_function(shared_code, 0);
    CHECK(munmap(shared_code, page) == 0);
    CHECK(died_of(run_in_child(run_shared_code), SIGSEGV));
}

static void rewrite_return_site(void) {
    CHECK(mprotect(shared_code, page, read_write) == 0);
    ++shared_code[5];
    CHECK(mprotect(shared_code, page, readable_code) == 0);
}

CASE(a_callee_rewrites_its_caller) {
    // push rax; call rdi; pop rax; mov eax, 0; ret
    shared_code = memcpy(map_pages(1, writable_code), "\x50\xff\xd7\x58\xb8\0\0\0\0\xc3", 10);
    for (int round = 1; round < 100; ++round) {
        CHECK(((int (*)(void (*)(void)))shared_code)(rewrite_return_site) == round);
    }
}

static void* release_spinner(void* unused) {
    usleep(5000);
    __atomic_store_n(&shared_code[1], 0, __ATOMIC_SEQ_CST);
    return NULL;
}

CASE(a_thread_patches_the_loop_that_another_spins_in) {
    shared_code = memcpy(map_pages(1, writable_code), "\xeb\xfe\xc3", 3);  // jmp self; ret
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, release_spinner, NULL) == 0);
    run_shared_code();
    CHECK(shared_code[1] == 0 && pthread_join(thread, NULL) == 0);
}

enum { functions = 20000 };

static void* run_all_functions(void* unused) {
    for (int pass = 0; pass < 2; ++pass) {
        for (int index = 0; index < functions; ++index) {
            CHECK(((int (*)(void))(shared_code + index * 32))() == index);
            witnessed(index % 5);
        }
    }
    return NULL;
}

// With a tiny code cache, each thread flushes it under the other.
CASE(two_threads_run_much_new_code) {
    const size_t pages = functions * 32 / page + 1;
    shared_code = map_pages(pages, read_write);
    for (int index = 0; index < functions; ++index) write_function(shared_code + index * 32, index);
    CHECK(mprotect(shared_code, pages * page, readable_code) == 0);
    pthread_t other;
    CHECK(pthread_create(&other, NULL, run_all_functions, NULL) == 0);
    run_all_functions(NULL);
    CHECK(pthread_join(other, NULL) == 0);
}

// Wherever the code cache is, most of these are more than 2 GiB from it.
CASE(rip_relative_operands_work_all_over_the_address_space) {
    // mov r11, [rip + 0xf9]; add [rip + 0xf2], r11; lea rax, [rip + 0xeb]; push [rip + 0xe5];
    // pop [rip + 0xe7]; ret
    static const char function[] =
        "\x4c\x8b\x1d\xf9\0\0\0\x4c\x01\x1d\xf2\0\0\0\x48\x8d\x05\xeb\0\0\0"
        "\xff\x35\xe5\0\0\0\x8f\x05\xe7\0\0\0\xc3";
    for (size_t address = 1UL << 28; address < 1UL << 47; address *= 2) {
        char* code = mmap((void*)address, page, read_write, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        long* data = (long*)((char*)memcpy(code, function, sizeof function) + 0x100);
        data[0] = 21;
        CHECK(mprotect(code, page, writable_code) == 0);
        CHECK(((long* (*)(void))code)() == data && data[0] == 42 && data[1] == 42);
    }
}
