// What the hooks use in place of libc, which they may not call: it is what they count, it may not
// be loaded yet, and exact counting would take its instructions for the program's.
#pragma once

#include <sys/syscall.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

// The translator counts nothing in this section. Whatever such a function calls is either marked
// too, or is inlined into it.
#define TALLIS_UNCOUNTED __attribute__((section("tallis_uncounted"), flatten, noinline))

namespace tallis::io_hooks {

using Word = std::uint64_t;

template <typename Type>
Word word_of(Type value) {
    if constexpr (std::is_pointer_v<Type>) {
        return reinterpret_cast<Word>(value);
    } else {
        return static_cast<Word>(value);
    }
}

template <typename Type>
Type* pointer_at(Word address) {
    return reinterpret_cast<Type*>(address);
}

// Returns the result, or the negated error number.
template <typename... Arguments>
long system_call(long number, Arguments... arguments);

#ifndef __clang_analyzer__  // which cannot see that the kernel writes through the pointers
template <typename... Arguments>
long system_call(long number, Arguments... arguments) {
    const std::array<Word, 6> words{word_of(arguments)...};
    const auto [a, b, c, d, e, f] = words;
#if defined(__x86_64__)
    register Word r10 asm("r10") = d;
    register Word r8 asm("r8") = e;
    register Word r9 asm("r9") = f;
    asm volatile("syscall"
                 : "+a"(number)
                 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                 : "rcx", "r11", "memory");
    return number;
#else
    register long x8 asm("x8") = number;
    register Word x0 asm("x0") = a;
    register Word x1 asm("x1") = b;
    register Word x2 asm("x2") = c;
    register Word x3 asm("x3") = d;
    register Word x4 asm("x4") = e;
    register Word x5 asm("x5") = f;
    asm volatile("svc 0"
                 : "+r"(x0)
                 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                 : "memory");
    return static_cast<long>(x0);
#endif
}
#endif

inline Word thread_pointer() {
    return word_of(__builtin_thread_pointer());
}

// A clock of constant rate that takes no call.
inline Word ticks() {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    Word now = 0;
    asm volatile("isb; mrs %0, cntvct_el0" : "=r"(now));
    return now;
#endif
}

// For a word that only this thread writes, though its signal handlers may too.
inline void add_in_thread(Word& total, Word amount) {
#if defined(__x86_64__)
    asm("addq %1, %0" : "+m"(total) : "er"(amount));
#else
    __atomic_fetch_add(&total, amount, __ATOMIC_RELAXED);
#endif
}

inline std::size_t length_of(const char* text) {
    std::size_t length = 0;
    while (text[length] != '\0') ++length;
    return length;
}

// What follows the prefix, or null.
inline const char* after_prefix(const char* text, const char* prefix) {
    for (; *prefix != '\0'; ++text, ++prefix)
        if (*text != *prefix) return nullptr;
    return text;
}

inline bool same_text(const char* left, const char* right) {
    const char* rest = after_prefix(left, right);
    return rest != nullptr && *rest == '\0';
}

// Returns the place of the closing NUL.
inline char* copy_text(char* place, const char* text) {
    while ((*place = *text++) != '\0') ++place;
    return place;
}

}  // namespace tallis::io_hooks
