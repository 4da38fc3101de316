#include "translator/cache/block_table.hpp"

#include <algorithm>
#include <cstdlib>

namespace tallis::translator {
namespace {

constexpr std::size_t most_blocks = std::size_t{1} << BlockTable::index_bits;
constexpr std::size_t blocks_for_one_fragment = 2048;
constexpr std::uint32_t first_mask = 0x1fff;

// Larger potentials would spread the adds over more constants than the data cache should hold.
constexpr std::int32_t largest_potential = 255;

// Neighbours in the program are neighbours in the table, as they are looked up together. The
// emitted search computes the same.
std::uint32_t hash_of(Address pc) {
    std::uint64_t hash = 0;
    asm("crc32 %1, %0" : "+r"(hash) : "r"(value_of(pc) >> BlockTable::neighbourhood_bits));
    return static_cast<std::uint32_t>(hash + (value_of(pc) >> 2U));
}

// Rules out most other blocks without a look at them.
std::uint32_t tag_of(Address pc) {
    return static_cast<std::uint32_t>(value_of(pc) << BlockTable::index_bits);
}

}  // namespace

BlockTable::BlockTable()
    : blocks_{most_blocks},
      potentials_{8 * most_blocks},
      slots_{Mapping::reserve(4 * most_blocks * sizeof(std::uint32_t))} {}

bool BlockTable::is_mapped() const {
    return blocks_.is_mapped() && potentials_.is_mapped() && slots_.is_mapped();
}

bool BlockTable::is_nearly_full() const {
    return blocks_.room() < blocks_for_one_fragment ||
           potentials_.room() < blocks_for_one_fragment * Plan::most_lanes;
}

void BlockTable::clear() {
    blocks_.resize(1);
    potentials_.resize(0);
    slots_.zero();
    mask_ = first_mask;
    snapshot_size_ = 0;
}

void BlockTable::transfer(Archive& archive) {
    archive.table(blocks_);
    archive.table(potentials_);
}

void BlockTable::hide_all() {
    snapshot_size_ = size();
    while (size() > mask_ / 2) mask_ = 2 * mask_ + 1;
    expect_to_fill(slots_.range(), 2 * sizeof(std::uint32_t) * (mask_ - first_mask));
}

void BlockTable::prefetch(Address pc) const {
    const std::uint32_t mask = mask_.load(std::memory_order_relaxed);
    __builtin_prefetch(&slots()[mask + (hash_of(pc) & mask)]);
}

Block* BlockTable::find(Address pc, BlockKind kind) const {
    const std::uint32_t mask = mask_.load(std::memory_order_acquire);
    for (std::uint32_t probe = hash_of(pc);; ++probe) {
        const std::uint32_t slot =
            __atomic_load_n(&slots()[mask + (probe & mask)], __ATOMIC_ACQUIRE);
        if (slot == 0) return nullptr;
        const std::uint32_t index = slot ^ tag_of(pc);
        if (index >= most_blocks) continue;
        if (Block& block = blocks_[index]; block.pc == pc && block.kind == kind) return &block;
    }
}

void BlockTable::insert(const Block& block, std::uint32_t mask) {
    std::uint32_t* table = slots_.data<std::uint32_t>() + mask;
    std::uint32_t probe = hash_of(block.pc);
    while (table[probe & mask] != 0) ++probe;
    __atomic_store_n(&table[probe & mask], tag_of(block.pc) | index_of(block), __ATOMIC_RELEASE);
}

void BlockTable::list(std::span<const Block> blocks) {
    constexpr std::size_t ahead = 16;
    const std::uint32_t mask = mask_;
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        if (index + ahead < blocks.size()) prefetch(blocks[index + ahead].pc);
        insert(blocks[index], mask);
    }
}

Block& BlockTable::find_or_add(Address pc, BlockKind kind, const Tally& arriving, unsigned taken) {
    if (Block* found = find(pc, kind)) return *found;

    if (blocks_.size() > mask_ / 2) {
        const std::uint32_t larger = 2 * mask_ + 1;
        std::for_each(blocks_.begin() + 1, blocks_.end(), [&](const Block& block) {
            if (index_of(block) >= snapshot_size_ || find(block.pc, block.kind) == &block)
                insert(block, larger);
        });
        mask_.store(larger, std::memory_order_release);
        // Whoever still reads the last table finds nothing, and then asks again under the lock.
        const Address end = align_down(address_of(slots() + larger), page_size);
        kernel(SYS_madvise, slots(), end - address_of(slots()), MADV_DONTNEED);
    }
    const bool is_small = std::ranges::all_of(arriving.amounts(), [](std::int32_t amount) {
        return std::abs(amount) <= largest_potential;
    });
    for (const std::int32_t amount : arriving.amounts()) {
        potentials_.append(static_cast<std::int16_t>(is_small ? amount : 0));
    }
    Block& block =
        blocks_.append({.pc = pc, .kind = kind, .own_taken = taken >> Block::first_own & 3U});
    insert(block, mask_);
    return block;
}

void BlockTable::load_potential(const Block& block, Tally& potential) const {
    const std::size_t first = std::size_t{index_of(block) - 1} * potential.size();
    for (unsigned lane = 0; lane < potential.size(); ++lane) {
        potential[lane] = potentials_[first + lane];
    }
}

}  // namespace tallis::translator
