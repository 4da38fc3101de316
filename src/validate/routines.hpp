// The kernels' loops. They are assembly, so that no compiler can change their counts.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tallis::validate {

// Where a routine is in its memory. The next call carries on from there.
struct Cursor {
    std::byte* address = nullptr;
    std::uint64_t state = 0x9e37'79b9'7f4a'7c15;  // of its random numbers
    std::byte* begin = nullptr;
    std::byte* end = nullptr;
    std::size_t stride = 0;
};

// Runs that many iterations, and at least one.
using Routine = void(std::uint64_t iterations, Cursor* cursor);

// tallis_kernel_scatter visits each of these once before any twice.
inline constexpr std::size_t cold_pages = 8192;
inline constexpr std::size_t cold_page_size = 4096;
inline constexpr std::size_t code_block_size = 32;

extern "C" {
Routine tallis_kernel_loop, tallis_kernel_branches, tallis_kernel_memory, tallis_kernel_chain,
    tallis_kernel_coin, tallis_kernel_chase, tallis_kernel_scatter;

// Only on x86-64.
Routine tallis_kernel_system, tallis_kernel_targets, tallis_kernel_hop, tallis_kernel_code_block,
    tallis_kernel_scalar, tallis_kernel_128, tallis_kernel_256, tallis_kernel_512,
    tallis_kernel_x87, tallis_kernel_half;

// Takes the line out of every cache.
void tallis_kernel_evict(const void* line);
}

}  // namespace tallis::validate
