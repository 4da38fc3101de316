// Control flow that does not pair each call with its return, and code that reads the stack.
#include <execinfo.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <csetjmp>

#include "case.h"

namespace {

int destructions = 0;

struct Witness {
    ~Witness() {
        witness(1);
        ++destructions;
    }
};

[[gnu::noinline]] void descend(int depth, void (*at_bottom)()) {
    const Witness on_the_way_up;
    if (depth > 1) {
        descend(depth - 1, at_bottom);
    } else {
        at_bottom();
    }
}

int caught_from(int depth, void (*thrower)()) {
    try {
        descend(depth, thrower);
    } catch (int value) {
        return value;
    }
    return 0;
}

CASE(exceptions_unwind) {
    for (int round = 0; round < 100; ++round) CHECK(caught_from(30, [] { throw 7; }) == 7);
    CHECK(destructions == 3000);
}

CASE(an_exception_leaves_a_signal_handler) {
    const auto thrower = [](int number, siginfo_t*, void*) { throw int{number}; };
    const auto fault = [] { *reinterpret_cast<volatile int*>(map_pages(1, PROT_NONE)) = 1; };
    handle(SIGSEGV, thrower, SA_NODEFER);
    for (int round = 0; round < 20; ++round) CHECK(caught_from(5, fault) == SIGSEGV);
    CHECK(destructions == 100);
}

CASE(recursion_goes_deeper_than_any_return_predictor) {
    for (int round = 0; round < 3; ++round) descend(100'000, [] {});
    CHECK(destructions == 300'000);
}

std::jmp_buf landing;

[[gnu::noinline]] void jump_from(int depth) {
    witness(1);
    if (depth == 0) std::longjmp(landing, 1);
    if (depth > 0) jump_from(depth - 1);
    CHECK(depth < 0);
}

CASE(longjmp_abandons_frames) {
    static int rounds = 0;
    setjmp(landing);
    if (++rounds < 20'000) jump_from(rounds % 20);
}

std::array<ucontext_t, 3> contexts;
std::size_t turns = 0;

void pass_on() {
    const std::size_t own = turns++ % contexts.size();
    CHECK(swapcontext(&contexts.at(own), &contexts.at(turns % contexts.size())) == 0);
    CHECK(turns % contexts.size() == own);
}

void take_turns() {
    for (;;) descend(static_cast<int>(turns % 7), pass_on);
}

CASE(coroutines_switch_stacks) {
    for (ucontext_t& context : contexts) {
        getcontext(&context);
        context.uc_stack = {map_pages(16, PROT_READ | PROT_WRITE), 0, std::size_t{16} * page};
        makecontext(&context, take_turns, 0);
    }
    for (int round = 0; round < 2000; ++round) descend(3, pass_on);
    CHECK(turns == 6000);
}

void* caller = nullptr;

int frames_above(const void* address) {
    std::array<void*, 64> frames{};
    auto* end = frames.begin() + backtrace(frames.data(), frames.size());
    return static_cast<int>(end - std::find(frames.begin(), end, address));
}

void check_backtrace_in_handler(int /*number*/, siginfo_t* /*info*/, void* context) {
    const greg_t pc = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
    CHECK(frames_above(reinterpret_cast<void*>(pc)) > frames_above(caller) + 10);
    CHECK(frames_above(caller) > 0);
}

CASE(backtrace_sees_the_programs_frames) {
    caller = __builtin_return_address(0);
    handle(SIGUSR1, check_backtrace_in_handler, 0);
    descend(10, [] {
        CHECK(frames_above(caller) > 0);
        raise(SIGUSR1);
    });
}

}  // namespace
