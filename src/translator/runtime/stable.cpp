// StableWorld's addresses and randomness. stable_processor.cpp has its processor.
#include "translator/runtime/stable.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace tallis::translator {

// Addresses are not reused until 8 TiB have been handed out. The kernel ignores one that is taken.
Address StableWorld::next_mapping(std::uint64_t size) {
    constexpr std::uint64_t span = std::uint64_t{1} << 43U;
    return code_cache - (mapped_ += value_of(align_up(Address{size}, page_size))) % span;
}

// mremap takes no hint, so it is sent to a place that a hint has just found free.
void StableWorld::place_moving_mapping(SystemCall& call) {
    constexpr std::uint64_t largest_page = std::uint64_t{1} << 30U;
    const std::uint64_t size = call.arguments[2];
    const std::uint64_t alignment =
        std::clamp<std::uint64_t>(size & -size, page_size, largest_page);
    const Address place = align_up(next_mapping(size + alignment - page_size), alignment);
    const long found = kernel(SYS_mmap, place, size, PROT_NONE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (to_word(found) != value_of(place)) return;
    kernel(SYS_munmap, place, size);
    call.arguments[3] |= MREMAP_FIXED;
    call.arguments[4] = value_of(place);
}

void StableWorld::place_mapping(SystemCall& call) {
    if (call.number == SYS_mremap && call.arguments[3] == MREMAP_MAYMOVE &&
        align_up(Address{call.arguments[2]}, page_size) >
            align_up(Address{call.arguments[1]}, page_size))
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
