// Reads a counter of the calling thread with no system call, by its page's sequence lock.
#pragma once

#include <linux/perf_event.h>

#include <atomic>
#include <cstdint>

namespace tallis::sources::perf {

// The raw register that a page's `index`, less one, stands for.
[[gnu::always_inline]] inline std::uint64_t read_counter_register(std::uint32_t number) noexcept {
    std::uint64_t value = 0;
#if defined(__x86_64__)
    std::uint64_t high = 0;
    // Without the fence, it could be read before earlier instructions have retired.
    asm volatile("lfence; rdpmc" : "=a"(value), "=d"(high) : "c"(number) : "memory");
    value |= high << 32U;
#elif defined(__aarch64__)
    // A register's name is part of the instruction, so this jumps into a table of them. The cycle
    // counter is number 31, and the fixed instruction counter of Armv9.4 is 32.
    asm volatile(R"(
        adr %0, 1f
        add %0, %0, %w1, uxtw #3
        add %0, %0, %w1, uxtw #2
        isb
        br %0
    1:  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
        hint #36
        mrs %0, pmevcntr\n\()_el0
        b 2f
        .endr
        hint #36
        mrs %0, pmccntr_el0
        b 2f
        hint #36
        mrs %0, s3_3_c9_c4_0
    2:  )"
                 : "=&r"(value)
                 : "r"(number)
                 : "memory");
#endif
    return value;
}

// The kernel keeps the register below zero, counting up to its overflow, and the rest in `offset`.
constexpr std::uint64_t sign_extended(std::uint64_t raw, unsigned width) {
    const unsigned unused = (64 - width) & 63U;
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(raw << unused) >> unused);
}

// Intel's topdown-* events all name one register, which packs shares of the slots and is no count.
constexpr bool holds_count([[maybe_unused]] std::uint32_t number) {
#if defined(__x86_64__)
    return (number & (1U << 29U)) == 0;
#else
    return true;
#endif
}

// False if the event is on no counter that this thread may read; read() has the count then.
template <typename ReadRegister>
[[gnu::always_inline]] inline bool read_from_page(const volatile perf_event_mmap_page& page,
                                                  std::uint64_t& count,
                                                  ReadRegister read_register) noexcept {
    for (;;) {
        const std::uint32_t sequence = page.lock;
        std::atomic_signal_fence(std::memory_order_seq_cst);
        const std::uint32_t index = page.index;
        if (index == 0 || !page.cap_user_rdpmc || !holds_count(index - 1)) return false;
        count = static_cast<std::uint64_t>(page.offset) +
                sign_extended(read_register(index - 1), page.pmc_width);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (page.lock == sequence) return true;
    }
}

}  // namespace tallis::sources::perf
