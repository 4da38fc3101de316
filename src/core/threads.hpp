// Which thread is calling, and in which process.
#pragma once

#include <tallis/types.hpp>

#include <atomic>
#include <cstdint>

namespace tallis::core {

// Unlike a thread id, it is never reused and costs no system call. A forked child gets a new one.
enum class ThreadSerial : std::uint64_t { none };
ThreadSerial this_thread() noexcept;
// The same, or none if this thread has never asked. The other TLS models may allocate on first use,
// which a signal handler must not.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local ThreadSerial own_serial;

// Any that has not been waited for.
bool has_children() noexcept;

// The first Territory calls this.
void watch_forks() noexcept;
// Differs between a process and the children that it forks from then on.
enum class ForkGeneration : std::uint32_t {};
inline constinit std::atomic<std::uint32_t> forks{0};
inline ForkGeneration fork_generation() noexcept {
    return ForkGeneration{forks.load(std::memory_order_relaxed)};
}

}  // namespace tallis::core
