#include "validate/workspace.hpp"

#include <sys/mman.h>

#include <tallis/types.hpp>

#include <algorithm>
#include <cstring>
#include <random>

namespace tallis::validate {
namespace {

// In random order, which no prefetcher can follow.
void link_into_ring(std::vector<std::byte*> lines) {
    std::ranges::shuffle(lines, std::minstd_rand{});
    for (std::size_t index = 0; index < lines.size(); ++index)
        std::memcpy(lines[index], &lines[(index + 1) % lines.size()], sizeof(std::byte*));
}

void fill_with_code([[maybe_unused]] std::span<std::byte* const> lines) {
#if defined(__x86_64__)
    for (std::byte* line : lines)
        std::memcpy(line, reinterpret_cast<const void*>(tallis_kernel_code_block), code_block_size);
#endif
}

}  // namespace

Workspace::Workspace(const Kernel& kernel) {
    if (kernel.layout == Layout::none) return;
    const std::size_t size = kernel.lines * kernel.stride;
    void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw Error{Status::no_memory, "there is no memory for the kernel"};
    memory_ = {static_cast<std::byte*>(mapped), size};
    madvise(mapped, size, MADV_NOHUGEPAGE);
    cursor = {.address = memory_.data(),
              .begin = memory_.data(),
              .end = memory_.data() + size,
              .stride = kernel.stride};

    std::vector<std::byte*> lines;
    for (std::size_t line = 0; line < kernel.lines; ++line)
        *lines.emplace_back(&memory_[line * kernel.stride]) = {};
    if (kernel.layout == Layout::code) {
        fill_with_code(lines);
        mprotect(mapped, size, PROT_READ | PROT_EXEC);
        return;
    }
    if (kernel.layout != Layout::cold_lines) link_into_ring(lines);
    if (kernel.layout != Layout::ring) std::ranges::for_each(lines, tallis_kernel_evict);
}

Workspace::~Workspace() {
    if (!memory_.empty()) munmap(memory_.data(), memory_.size());
}

}  // namespace tallis::validate
