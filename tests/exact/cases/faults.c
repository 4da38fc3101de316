// Faults and traps: what the handler is told, and what it can do about them.
#include <pthread.h>
#include <setjmp.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "case.h"

static sigjmp_buf escape;
static siginfo_t reported;
static mcontext_t interrupted;
static const char* volatile marked_pc;
static volatile greg_t marked_sp;

static void record_and_escape(int number, siginfo_t* info, void* context) {
    reported = *info;
    interrupted = ((ucontext_t*)context)->uc_mcontext;
    siglongjmp(escape, 1);
}

static void catch_faults(void) {
    use_alternate_stack();
    const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    for (int index = 0; index < 5; ++index) handle(numbers[index], record_and_escape, SA_ONSTACK);
}

// Runs `code` with `operand` in rdi, between two square roots of which only the first may count.
// The label 1 in `code` marks the PC and stack pointer that the handler should see.
#define PROVOKE(code, operand)                                                      \
    if (sigsetjmp(escape, 1) == 0) {                                                \
        witnessed(1);                                                               \
        __asm__ volatile(                                                           \
            "lea 1f(%%rip), %%rax; mov %%rax, %0; mov %%rsp, %1\n"                  \
            "mov $0x1111, %%r11d; mov $0xcccc, %%ecx; sqrtsd %%xmm0, %%xmm0\n" code \
            "\nsqrtsd %%xmm0, %%xmm0"                                               \
            : "=m"(marked_pc), "=m"(marked_sp)                                      \
            : "D"(operand)                                                          \
            : "rax", "rcx", "rdx", "r11", "xmm0", "memory");                        \
        CHECK(!"a fault");                                                          \
    }

static int saw(int number, const void* address, const void* pc, greg_t sp) {
    const greg_t* registers = interrupted.gregs;
    return reported.si_signo == number && reported.si_addr == address &&
           registers[REG_RIP] == (greg_t)pc && registers[REG_RSP] == sp &&
           registers[REG_R11] == 0x1111 && registers[REG_RCX] == 0xcccc;
}

CASE(data_faults_are_precise) {
    catch_faults();
    char* closed = map_pages(1, PROT_NONE);
    PROVOKE("1: mov (%%rdi), %%rax", closed);
    CHECK(saw(SIGSEGV, closed, marked_pc, marked_sp) && reported.si_code == SEGV_ACCERR);
    CHECK(interrupted.gregs[REG_TRAPNO] == 14 && interrupted.gregs[REG_CR2] == (greg_t)closed);
    PROVOKE("1: movb $0, 1b(%%rip)", 0);
    CHECK(saw(SIGSEGV, marked_pc, marked_pc, marked_sp));
    PROVOKE("1: movaps 1(%%rdi), %%xmm0", closed);
    CHECK(saw(SIGSEGV, NULL, marked_pc, marked_sp) && reported.si_code == SI_KERNEL);
    char* past_end = mmap(NULL, page, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    PROVOKE("1: mov (%%rdi), %%rax", past_end);
    CHECK(saw(SIGBUS, past_end, marked_pc, marked_sp));
}

CASE(instruction_faults_are_precise) {
    catch_faults();
    PROVOKE("1: ud2", 0);
    CHECK(saw(SIGILL, marked_pc, marked_pc, marked_sp));
    PROVOKE("1: .byte 0x06", 0);  // `push es`, which 64-bit code lacks
    CHECK(saw(SIGILL, marked_pc, marked_pc, marked_sp));
    PROVOKE("1: div %%edi", 0);
    CHECK(saw(SIGFPE, marked_pc, marked_pc, marked_sp) && reported.si_code == FPE_INTDIV);
    PROVOKE("1: hlt", 0);
    CHECK(saw(SIGSEGV, NULL, marked_pc, marked_sp));
    PROVOKE("int3; 1:", 0);
    CHECK(saw(SIGTRAP, NULL, marked_pc, marked_sp));
}

CASE(branches_that_fault_change_nothing) {
    catch_faults();
    char* closed = map_pages(2, PROT_NONE) + page;
    PROVOKE("1: jmp *(%%rdi)", closed);
    CHECK(saw(SIGSEGV, closed, marked_pc, marked_sp));
    PROVOKE("1: call *(%%rdi)", closed);
    CHECK(saw(SIGSEGV, closed, marked_pc, marked_sp));
    PROVOKE("mov %%rdi, %%rsp; 1: call 1b", closed);
    CHECK(saw(SIGSEGV, closed - 8, marked_pc, (greg_t)closed));
    PROVOKE("mov %%rdi, %%rsp; 1: call *%%rax", closed);
    CHECK(saw(SIGSEGV, closed - 8, marked_pc, (greg_t)closed));
    PROVOKE("mov %%rdi, %%rsp; 1: ret", closed);
    CHECK(saw(SIGSEGV, closed, marked_pc, (greg_t)closed));
}

CASE(a_branch_to_a_non_canonical_address_faults_at_the_branch) {
    catch_faults();
    PROVOKE("1: jmp *%%rdi", 0xdeadbeefdeadbeef);
    CHECK(saw(SIGSEGV, NULL, marked_pc, marked_sp));
    PROVOKE("push %%rdi; 1: ret", 0xdeadbeefdeadbeef);
    CHECK(saw(SIGSEGV, NULL, marked_pc, marked_sp - 8));
}

CASE(code_that_cannot_be_fetched_faults) {
    catch_faults();
    PROVOKE("1: call *%%rdi", 0);
    CHECK(saw(SIGSEGV, NULL, NULL, marked_sp - 8) && reported.si_code == SEGV_MAPERR);
    char* data = map_pages(2, PROT_READ | PROT_WRITE);
    data[0] = '\xc3';
    PROVOKE("1: jmp *%%rdi", data);
    CHECK(saw(SIGSEGV, data, data, marked_sp) && reported.si_code == SEGV_ACCERR);

    // A square root, and then one whose last two bytes lie on a page that is not executable.
    memcpy(data + page - 6, "\xf2\x0f\x51\xc0\xf2\x0f\x51\xc0", 8);
    CHECK(mprotect(data, page, PROT_READ | PROT_EXEC) == 0);
    PROVOKE("1: jmp *%%rdi", data + page - 6);
    witnessed(1);
    CHECK(saw(SIGSEGV, data + page, data + page - 2, marked_sp));
}

static void edit_context(int number, siginfo_t* info, void* context) {
    mcontext_t* state = &((ucontext_t*)context)->uc_mcontext;
    state->gregs[REG_RIP] += 2 + 4;  // past ud2 and a square root
    state->gregs[REG_R11] = 11;
    state->gregs[REG_RCX] = 12;
    state->gregs[REG_EFL] |= 1;
    state->fpregs->_xmm[15].element[0] = 15;
}

CASE(a_handler_edits_the_context) {
    handle(SIGILL, edit_context, 0);
    for (int round = 0; round < 100; ++round) {
        long sum = 0;
        __asm__ volatile(
            "movq %%rsp, %%xmm15; clc; ud2; sqrtsd %%xmm0, %%xmm0\n"
            "movd %%xmm15, %%eax; adc %%r11, %%rax; add %%rcx, %%rax"
            : "=a"(sum)::"rcx", "r11", "xmm0", "xmm15");
        CHECK(sum == 15 + 11 + 1 + 12);
    }
}

static void open_page(int number, siginfo_t* info, void* context) {
    char* start = (char*)info->si_addr - (uintptr_t)info->si_addr % page;
    CHECK(mprotect(start, page, PROT_READ | PROT_WRITE) == 0);
    witness(1);
}

CASE(a_repaired_fault_runs_again) {
    handle(SIGSEGV, open_page, 0);
    char* pages = map_pages(8, PROT_NONE);
    __asm__ volatile("sqrtsd (%0), %%xmm0" ::"r"(pages) : "xmm0");
    witnessed(1);
    char* next = pages;
    size_t left = 8 * page;
    __asm__ volatile("rep stosb" : "+D"(next), "+c"(left) : "a"(7) : "memory");
    CHECK(left == 0 && next == pages + 8 * page && memchr(pages, 0, 8 * page) == NULL);
}

static void* overflow_stack(void* unused) {
    catch_faults();
    if (sigsetjmp(escape, 1) == 0) {
        __asm__ volatile("lea 1f(%%rip), %%rax; mov %%rax, %0; 1: call 1b"
                         : "=m"(marked_pc)::"rax");
    }
    CHECK(interrupted.gregs[REG_RIP] == (greg_t)marked_pc);
    CHECK((greg_t)reported.si_addr == interrupted.gregs[REG_RSP] - 8);
    witness(9);
    return NULL;
}

CASE(a_stack_overflow_is_caught) {
    char start = 0;
    overflow_stack(NULL);
    CHECK(&start - (char*)reported.si_addr > 7 << 20);  // the tests allow 8 MiB
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, overflow_stack, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void fault_unhandled(void) {
    witnessed(1);
    __asm__ volatile("sqrtsd %%xmm0, %%xmm0; movl $0, 0; sqrtsd %%xmm0, %%xmm0" ::: "xmm0");
}

static void fault_while_blocked(void) {
    catch_faults();
    block(SIG_BLOCK, SIGSEGV);
    fault_unhandled();
}

static void fault_while_ignored(void) {
    signal(SIGSEGV, SIG_IGN);
    fault_unhandled();
}

static void fault_with_no_room_for_a_frame(void) {
    handle(SIGSEGV, record_and_escape, 0);
    __asm__ volatile("1: call 1b");
}

CASE(an_unhandled_fault_kills) {
    CHECK(died_of(run_in_child(fault_unhandled), SIGSEGV));
    CHECK(died_of(run_in_child(fault_while_ignored), SIGSEGV));
    CHECK(died_of(run_in_child(fault_with_no_room_for_a_frame), SIGSEGV));
}

// The kernel kills at once here, as with SIGKILL, so test_transparency.py treats it apart.
CASE(helper_a_blocked_fault_kills) {
    CHECK(died_of(run_in_child(fault_while_blocked), SIGSEGV));
}

static greg_t steps[16];
static volatile int step_count;

static void record_step(int number, siginfo_t* info, void* context) {
    const greg_t pc = ((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP];
    CHECK(step_count < 16 && info->si_code == TRAP_TRACE && (greg_t)info->si_addr == pc);
    steps[step_count++] = pc;
    witness(1);
}

void step_through(void);
extern const greg_t expected_steps[8];
__asm__(
    ".pushsection .text\n"
    "step_through: pushf; orl $0x100, (%rsp); popf; sqrtsd %xmm0, %xmm0\n"
    "1: call 2f\n"
    "3: jmp 4f\n"
    "2: ret\n"
    "4: pushf\n"
    "5: andl $~0x100, (%rsp)\n"
    "6: jz 1b\n"
    "7: popf\n"
    "8: ret\n"
    ".data\n"
    "expected_steps: .quad 1b, 2b, 3b, 4b, 5b, 6b, 7b, 8b\n"
    ".popsection");

CASE(the_trap_flag_steps_the_programs_own_instructions) {
    handle(SIGTRAP, record_step, 0);
    step_through();
    witnessed(1);
    CHECK(step_count == 8 && memcmp(steps, expected_steps, sizeof expected_steps) == 0);
}
