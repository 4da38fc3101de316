// Work whose counts are known, and processes to do it in.
#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>

namespace tallis::test {

inline constexpr int pages = 2000;

template <typename Touch>
void touch_fresh_pages(Touch touch) {
    const auto page = static_cast<std::size_t>(getpagesize());
    auto* memory = static_cast<char*>(
        mmap(nullptr, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    madvise(memory, pages * page, MADV_NOHUGEPAGE);
    for (std::size_t index = 0; index < pages; ++index) touch(&memory[index * page]);
    munmap(memory, pages * page);
}

inline void fault_pages() {
    touch_fresh_pages([](char* byte) { *byte = 1; });
}

inline void fault_pages_in_kernel() {
    touch_fresh_pages([](char* bytes) { syscall(SYS_getcwd, bytes, 2048); });
}

// A loop of exactly that many instructions, which must be even and above 0.
[[gnu::noinline]] inline void run_instructions(std::int64_t instructions) {
#if defined(__x86_64__)
    asm volatile("1: sub $2, %0; jnz 1b" : "+r"(instructions) : : "cc");
#else
    asm volatile("1: subs %0, %0, 2; b.ne 1b" : "+r"(instructions) : : "cc");
#endif
}

inline bool is_in_loop(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) -
               reinterpret_cast<std::uintptr_t>(run_instructions) <
           256;
}

// Runs expectations in a forked child, which may give up privileges.
template <typename Body>
void in_child(Body body) {
    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        EXPECT_NO_THROW(body());
        std::fflush(stdout);
        _exit(testing::Test::HasFailure() ? 1 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

// A child process that waits until it is told to do its work.
class Worker {
public:
    template <typename Work>
    explicit Worker(Work work) {
        std::array<int, 2> ends{};
        EXPECT_EQ(pipe(ends.data()), 0);
        id_ = fork();
        if (id_ == 0) {
            close(ends[1]);
            char signal = 0;
            if (read(ends[0], &signal, 1) == 1) work();
            _exit(0);
        }
        close(ends[0]);
        go_ = ends[1];
    }
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker() {
        close(go_);
        waitpid(id_, nullptr, 0);
    }

    [[nodiscard]] pid_t id() const { return id_; }
    void run_to_end() const {
        EXPECT_EQ(write(go_, "", 1), 1);
        waitpid(id_, nullptr, 0);
    }

private:
    pid_t id_ = 0;
    int go_ = -1;
};

}  // namespace tallis::test
