// System calls made directly, since libc's wrappers write the program's errno.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>

#include <array>
#include <cstdint>
#include <ctime>
#include <string_view>
#include <type_traits>

#include "io_hooks/own_traffic.hpp"

namespace tallis::translator {

struct SystemCall {
    long number = 0;
    std::array<std::uint64_t, 6> arguments{};
};

// Returns the result, or the negated error number.
inline long kernel(const SystemCall& call) {
    long result = call.number;
    register std::uint64_t fourth asm("r10") = call.arguments[3];
    register std::uint64_t fifth asm("r8") = call.arguments[4];
    register std::uint64_t sixth asm("r9") = call.arguments[5];
    asm volatile("syscall"
                 : "+a"(result)
                 : "D"(call.arguments[0]), "S"(call.arguments[1]), "d"(call.arguments[2]),
                   "r"(fourth), "r"(fifth), "r"(sixth)
                 : "rcx", "r11", "memory");
    return result;
}

template <typename Type>
std::uint64_t to_word(Type value) {
    if constexpr (std::is_null_pointer_v<Type>) {
        return 0;
    } else if constexpr (std::is_pointer_v<Type>) {
        return reinterpret_cast<std::uint64_t>(value);
    } else {
        return static_cast<std::uint64_t>(value);
    }
}

template <typename... Arguments>
long kernel(long number, Arguments... arguments) {
    return kernel(SystemCall{number, {to_word(arguments)...}});
}

constexpr bool failed(long result) {
    return result < 0 && result > -4096;
}

inline int own_process_id() {
    return static_cast<int>(kernel(SYS_getpid));
}
inline int own_thread_id() {
    return static_cast<int>(kernel(SYS_gettid));
}

// For faults of the translator's own, after which no count or behaviour can be trusted.
inline void (*before_dying)() = nullptr;

[[noreturn]] inline void die(std::string_view message) {
    if (before_dying != nullptr) before_dying();
    for (const std::string_view part : {{"tallis: "}, message, {"\n"}}) {
        kernel(SYS_write, 2, part.data(), part.size());
    }
    kernel(SYS_exit_group, 125);
    __builtin_unreachable();
}

// Paces a wait for another thread: yields at first, then sleeps.
class Patience {
public:
    explicit Patience(long milliseconds) : sleeps_left_{milliseconds * 10} {}

    // False once the time is up.
    bool wait() {
        if (yields_left_ > 0) {
            --yields_left_;
            kernel(SYS_sched_yield);
            return true;
        }
        const timespec nap{0, 100'000};
        kernel(SYS_nanosleep, &nap, nullptr);
        return --sleeps_left_ > 0;
    }

private:
    int yields_left_ = 200;
    long sleeps_left_;
};

class File {
public:
    explicit File(const char* path, int flags = O_RDONLY, int folder = AT_FDCWD)
        : descriptor_{kernel(SYS_openat, folder, path, flags | O_CLOEXEC)} {}
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File() {
        if (is_open()) kernel(SYS_close, descriptor_);
    }

    [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
    [[nodiscard]] long descriptor() const { return descriptor_; }
    long read(void* buffer, std::size_t size) const {
        return io_hooks::own_traffic.note_read(kernel(SYS_read, descriptor_, buffer, size));
    }
    long read_at(std::uint64_t offset, void* buffer, std::size_t size) const {
        return kernel(SYS_pread64, descriptor_, buffer, size, offset);
    }

private:
    long descriptor_;
};

}  // namespace tallis::translator
