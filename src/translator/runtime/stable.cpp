// StableWorld's addresses and randomness. stable_processor.cpp has its processor.
#include "translator/runtime/stable.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace tallis::translator {
namespace {

bool is_free(Address place, std::uint64_t size) {
    const long found = kernel(SYS_mmap, place, size, PROT_NONE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    return to_word(found) == value_of(place) && kernel(SYS_munmap, place, size) == 0;
}

}  // namespace

// Addresses are not reused until 8 TiB have been handed out. The kernel ignores one that is taken.
Address StableWorld::next_mapping(std::uint64_t size) {
    constexpr std::uint64_t span = std::uint64_t{1} << 43U;
    return code_cache - (mapped_ += value_of(align_up(Address{size}, page_size))) % span;
}

// mremap takes no hint, so one that must move is sent to a place that has just been found free.
void StableWorld::place_moving_mapping(SystemCall& call) {
    constexpr std::uint64_t largest_page = std::uint64_t{1} << 30U;
    const Address start{call.arguments[0]};
    const std::uint64_t size = call.arguments[2];
    const Address old_end = align_up(start + call.arguments[1], page_size);
    if (start + size <= old_end || is_free(old_end, start + size - old_end)) return;

    const std::uint64_t alignment =
        std::clamp<std::uint64_t>(size & -size, page_size, largest_page);
    const Address place = align_up(next_mapping(size + alignment - page_size), alignment);
    if (!is_free(place, size)) return;
    call.arguments[3] |= MREMAP_FIXED;
    call.arguments[4] = value_of(place);
}

void StableWorld::place_mapping(SystemCall& call) {
    if (call.number == SYS_mremap && call.arguments[3] == MREMAP_MAYMOVE)
        place_moving_mapping(call);
    if (call.number == SYS_mmap && call.arguments[0] == 0 &&
        (call.arguments[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT)) == 0) {
        call.arguments[0] = value_of(next_mapping(call.arguments[1]));
    }
}

// SplitMix64.
std::uint64_t StableWorld::next_random() {
    std::uint64_t value = random_state_ += 0x9e37'79b9'7f4a'7c15;
    value = (value ^ value >> 30U) * 0xbf58'476d'1ce4'e5b9;
    value = (value ^ value >> 27U) * 0x94d0'49bb'1331'11eb;
    return value ^ value >> 31U;
}

// The kernel checks the arguments and the buffer, and then its bytes are replaced.
long StableWorld::get_random(const SystemCall& call) {
    const long result = kernel(call);
    for (long done = 0; done < result; done += 8) {
        const std::uint64_t value = next_random();
        std::memcpy(pointer_to(Address{call.arguments[0]}) + done, &value,
                    to_word(std::min(result - done, 8L)));
    }
    return result;
}

}  // namespace tallis::translator
