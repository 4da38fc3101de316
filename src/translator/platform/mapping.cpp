#include "translator/platform/mapping.hpp"

#include <algorithm>
#include <cstring>

namespace tallis::translator {
namespace {

constexpr std::size_t smallest_reserve = std::size_t{1} << 20U;

constinit std::array<AddressRange, 32> reserve_list{};
constinit std::atomic<std::size_t> reserve_count = 0;

}  // namespace

std::span<const AddressRange> reserves() {
    return std::span{reserve_list}.first(std::min(reserve_count.load(), reserve_list.size()));
}

void expect_to_fill(AddressRange room, std::size_t size) {
    constexpr std::size_t dearer_than_a_huge_page = huge_page_size / 8;
    const Address begin = align_down(room.begin, page_size);
    const Address end = std::min(
        align_down(room.begin + size + (huge_page_size - dearer_than_a_huge_page), huge_page_size),
        align_down(room.end, page_size));
    if (size >= dearer_than_a_huge_page && begin < end)
        kernel(SYS_madvise, begin, end - begin, MADV_HUGEPAGE);
}

Mapping::Mapping(std::size_t size, int protection, Address hint) {
    const long result = kernel(SYS_mmap, hint, size, protection,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (failed(result)) return;
    const Address begin{to_word(result)};
    range_ = {begin, begin + size};
}

Mapping Mapping::reserve(std::size_t size, int protection, Address hint) {
    if (size < smallest_reserve) return Mapping{size, protection, hint};
    // After an mlockall, the kernel would fill any mapping that can be touched.
    // It aligns one that is a whole number of huge pages.
    size = value_of(align_up(Address{size}, huge_page_size));
    Mapping mapping{size, PROT_NONE, hint};
    if (!mapping.is_mapped()) return {};
    kernel(SYS_munlock, mapping.range_.begin, size);
    if (kernel(SYS_mprotect, mapping.range_.begin, size, protection) != 0) return {};
    if (const std::size_t index = reserve_count++; index < reserve_list.size())
        reserve_list[index] = mapping.range_;
    return mapping;
}

void Mapping::zero() const {
    // The kernel refuses for locked pages.
    if (kernel(SYS_madvise, range_.begin, range_.size(), MADV_DONTNEED) != 0)
        std::memset(data(), 0, range_.size());
}

}  // namespace tallis::translator
