// FS, GS and restartable sequences: per-thread state that a translator may want for itself.
#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "case.h"

static long forty_two(void) {
    witness(1);
    return 42;
}

static struct {
    long value;
    long (*function)(void);
} area = {7, forty_two};

static long gs_base(void) {
    long base = -1;
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0);
    return base;
}

static void use_gs(void) {
    CHECK(gs_base() == (long)&area);
    volatile __seg_gs __typeof__(area)* through_gs = 0;
    __asm__("" : "+r"(through_gs));
    through_gs->value += 2;
    CHECK(through_gs->value == *(volatile long*)&area.value && through_gs->function() == 42);
    long copy = 0;
    const void* source = NULL;
    void* target = &copy;
    __asm__ volatile("gs movsq" : "+S"(source), "+D"(target)::"memory");
    CHECK(copy == area.value);
    __asm__ volatile("mov %%gs:0, %%r11; mov %%r11, %0" : "=r"(copy)::"r11", "memory");
    CHECK(copy == area.value);
}

static void use_gs_in_handler(int number, siginfo_t* info, void* context) {
    use_gs();
}

static void* use_gs_in_thread(void* unused) {
    use_gs();
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, 0) == 0);
    return NULL;
}

CASE(gs_belongs_to_the_program) {
    CHECK(gs_base() == 0 && syscall(SYS_arch_prctl, ARCH_SET_GS, &area) == 0);
    handle(SIGUSR1, use_gs_in_handler, 0);
    raise(SIGUSR1);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, use_gs_in_thread, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0 && run_in_child(use_gs) == 0);
    use_gs();
}

CASE(segment_bases_are_written_directly) {
    if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE)) skip("this kernel does not enable wrgsbase");
    long seen = -1;
    __asm__ volatile("rdgsbase %0" : "=r"(seen));
    CHECK(seen == 0);
    __asm__ volatile("wrgsbase %1; rdgsbase %0" : "=r"(seen) : "r"(&area));
    CHECK(seen == (long)&area);
    use_gs();
    __asm__ volatile(
        "rdfsbase %%rdx; wrfsbase %1; jmp 1f; 1: mov %%fs:0, %0; sqrtsd %%xmm0, %%xmm0\n"
        "wrfsbase %%rdx"
        : "=&r"(seen)
        : "r"(&area)
        : "rdx", "xmm0", "memory");
    witnessed(1);
    CHECK(seen == area.value);
}

CASE(loading_a_gs_selector_clears_its_base) {
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, &area) == 0);
    long value = 0;
    short selector = 0;
    __asm__ volatile("mov %%ss, %1; mov %1, %%gs; jmp 1f; 1: mov %%gs:(%2), %0; mov %%gs, %1"
                     : "=&r"(value), "=&r"(selector)
                     : "r"(&area));
    CHECK(value == 7 && selector == 0x2b && gs_base() == 0);
}

// New code, and a system call, while FS points nowhere.
CASE(the_thread_pointer_may_be_null) {
    long base = 0;
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_FS, &base) == 0);
    __asm__ volatile(
        "mov %1, %%eax; xor %%esi, %%esi; syscall; jmp 1f\n"
        "1: sqrtsd %%xmm0, %%xmm0; mov %1, %%eax; mov %0, %%rsi; syscall" ::"r"(base),
        "i"(SYS_arch_prctl), "D"(ARCH_SET_FS)
        : "rax", "rcx", "rsi", "r11", "xmm0", "memory");
    witnessed(1);
}

// Adds 1 to *counter, slowly, in a restartable sequence. Returns 0 if the kernel aborted it.
int add_restartably(volatile long* counter, volatile void* sequence_slot);
__asm__(
    ".pushsection .text\n"
    "add_restartably: lea 4f(%rip), %rax; mov %rax, (%rsi)\n"
    "1: mov (%rdi), %rax; mov $500, %ecx\n"
    "5: dec %ecx; jnz 5b; inc %rax; mov %rax, (%rdi)\n"
    "2: mov $1, %eax; ret\n"
    "   .long 0x53053053\n"  // RSEQ_SIG
    "3: xor %eax, %eax; ret\n"
    ".data; .balign 32\n"
    "4: .long 0, 0; .quad 1b, 2b - 1b, 3b\n"
    ".popsection");

static volatile long shared_counter;
static volatile long handler_additions;

static void add_in_handler(int number, siginfo_t* info, void* context) {
    ++shared_counter;
    ++handler_additions;
}

// An update is lost if a sequence that was interrupted goes on. A program is allowed to find that
// no sequence is registered, as on an old kernel, and then has nothing to lose.
CASE(restartable_sequences_abort_when_interrupted) {
    volatile struct rseq* state = (void*)((char*)__builtin_thread_pointer() + __rseq_offset);
    CHECK(sched_getcpu() >= 0);
    if (__rseq_size == 0 || (int)state->cpu_id < 0) skip("no restartable sequence is registered");
    long additions = 0;
    handle(SIGALRM, add_in_handler, 0);
    set_timer(100, 100);
    while (handler_additions < 300) additions += add_restartably(&shared_counter, &state->rseq_cs);
    set_timer(0, 0);
    CHECK(additions > 0 && shared_counter == additions + handler_additions);
}

// Stores through r10 in a sequence. If that aborts, returns rcx + r11 + r10 - place.
long store_restartably(char* place, volatile void* sequence_slot);
__asm__(
    ".pushsection .text\n"
    "store_restartably: mov $100, %ecx; mov $20, %r11d; mov %rdi, %r10\n"
    "   lea 4f(%rip), %rax; mov %rax, (%rsi)\n"
    "1: movb $1, (%r10)\n"
    "2: xor %eax, %eax; ret\n"
    "   .long 0x53053053\n"
    "3: lea (%rcx, %r11), %rax; add %r10, %rax; sub %rdi, %rax; ret\n"
    ".data; .balign 32\n"
    "4: .long 0, 0; .quad 1b, 2b - 1b, 3b\n"
    ".popsection");

CASE(an_aborted_sequence_keeps_its_registers) {
    volatile struct rseq* state = (void*)((char*)__builtin_thread_pointer() + __rseq_offset);
    if (__rseq_size == 0 || (int)state->cpu_id < 0) skip("no restartable sequence is registered");
    char* forbidden = map_pages(1, PROT_NONE);
    handle(SIGSEGV, add_in_handler, 0);
    for (int round = 0; round < 5; ++round)
        CHECK(store_restartably(forbidden, &state->rseq_cs) == 120);
}

// With two threads on one CPU, it is preemption that interrupts the sequence.
static void* add_many_restartably(void* unused) {
    struct rseq* state = (void*)((char*)__builtin_thread_pointer() + __rseq_offset);
    for (int done = 0; done < 200000;) done += add_restartably(&shared_counter, &state->rseq_cs);
    return NULL;
}

CASE(restartable_sequences_abort_when_preempted) {
    if (__rseq_size == 0) skip("no restartable sequence is registered");
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    pthread_t other;
    CHECK(pthread_create(&other, NULL, add_many_restartably, NULL) == 0);
    add_many_restartably(NULL);
    CHECK(pthread_join(other, NULL) == 0 && shared_counter == 400000);
}
