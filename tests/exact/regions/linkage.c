// Where a region begins and ends, however the program reaches the library. This file is linked in
// several ways, and each case is a new process, so that its calls are the first ones.
#include <dlfcn.h>

#include "region.h"

#ifdef NO_PLT
#define TO(function) " *" #function "@GOTPCREL(%rip)\n"
#else
#define TO(function) " " #function "@PLT\n"
#endif

enum { rounds = 500000, loop_instructions = 1 + 3 * rounds };

typedef void Region(tallis_set* set, void* start_pointer, void* stop_pointer);

#define REGION(name, code)                                                             \
    Region name;                                                                       \
    __asm__(".pushsection .text\n" #name                                               \
            ": push %rbx; push %r12; push %r13; mov %rdi, %rbx; mov %rdx, %r12\n" code \
            "\npop %r13; pop %r12; pop %rbx; ret\n.popsection")

#define LOOP "mov $500000, %ecx; 1: jmp 2f; 2: dec %ecx; jnz 1b\n"
#define CALL(function) "mov %rbx, %rdi; call" TO(function)

// clang-format off
REGION(empty, CALL(tallis_start) CALL(tallis_stop));
REGION(plain, CALL(tallis_start) LOOP CALL(tallis_stop));
REGION(through_pointers, "call *%rsi\n" LOOP "mov %rbx, %rdi; call *%r12");
REGION(with_other_calls, CALL(tallis_start) CALL(tallis_size) LOOP CALL(tallis_is_running)
                         CALL(tallis_size) CALL(tallis_stop));
REGION(through_tail_calls, "call 3f\n" LOOP "call 4f; jmp 5f\n"
                           "3: mov %rbx, %rdi; jmp" TO(tallis_start)
                           "4: mov %rbx, %rdi; jmp" TO(tallis_stop) "5:");
// clang-format on

static void check_region(Region* region, void* stop_pointer, int instructions, int jumps) {
    tallis_set* set = make_set("instructions,unconditional-branches,returns", TALLIS_SCOPE_THREAD);
    for (int time = 1; time <= 3; ++time) {
        region(set, dlsym(RTLD_DEFAULT, "tallis_start"), stop_pointer);
        CHECK_COUNT(set, 0, time * instructions);
        CHECK_COUNT(set, 1, time * jumps);
        CHECK_COUNT(set, 2, 0);
    }
}

CASE(an_empty_region_counts_the_move_of_its_argument) {
    check_region(empty, NULL, 1, 0);
}

CASE(a_loop_is_counted_exactly) {
    check_region(plain, NULL, loop_instructions + 1, rounds);
}

CASE(calls_through_pointers_are_not_counted) {
#ifdef __PIE__
    void* stop_pointer = dlsym(RTLD_DEFAULT, "tallis_stop");
#else
    void* stop_pointer = (void*)tallis_stop;  // the address of a PLT stub
#endif
    check_region(through_pointers, stop_pointer, loop_instructions + 1, rounds);
}

CASE(other_calls_into_the_library_are_not_counted) {
    check_region(with_other_calls, NULL, loop_instructions + 4, rounds);
}

// The call to the wrapper is the program's own; the wrapper's jump is the call into stop.
CASE(tail_calls_are_not_counted) {
    check_region(through_tail_calls, NULL, loop_instructions + 2, rounds + 1);
}

CASE(compiled_code_reads_as_it_counts) {
    tallis_set* set = make_set("unconditional-branches", TALLIS_SCOPE_THREAD);
    int64_t first = -1;
    int64_t second = -1;
    tallis_start(set);
    tallis_read(set, &first, 1);
    __asm__ volatile("mov $500000, %%ecx; 1: jmp 2f; 2: dec %%ecx; jnz 1b" ::: "rcx");
    tallis_read(set, &second, 1);
    tallis_stop(set);
    CHECK(first == 0 && second == rounds);
    CHECK_COUNT(set, 0, rounds);
}
