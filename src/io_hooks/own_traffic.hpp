// Tallis's own reads and writes in this process, which the kernel counts with the program's.
#pragma once

#include <atomic>
#include <cstdint>

namespace tallis::io_hooks {

// Needs no thread data, so the translator's runtime can use it.
struct OwnTraffic {
    std::atomic<int> watchers = 0;  // nothing is kept without one
    std::atomic<std::uint64_t> bytes_read = 0;
    std::atomic<std::uint64_t> bytes_written = 0;
    std::atomic<std::uint64_t> reads = 0;
    std::atomic<std::uint64_t> writes = 0;

    // Returns `result`, which is what one system call gave.
    long note_read(long result) {
        if (watchers.load(std::memory_order_relaxed) == 0) return result;
        ++reads;
        if (result > 0) bytes_read += static_cast<std::uint64_t>(result);
        return result;
    }
};

inline constinit OwnTraffic own_traffic;

}  // namespace tallis::io_hooks
