// Every way into translated code, found by the program's address.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "translator/cache/archive.hpp"
#include "translator/cache/position.hpp"
#include "translator/emit/slots.hpp"
#include "translator/emit/tally.hpp"
#include "translator/platform/mapping.hpp"

namespace tallis::translator {

enum class BlockKind : std::uint8_t {
    direct,          // for direct branches and the runtime
    call_entry,      // for direct calls; puts the return address right first
    jump_landing,    // for indirect jumps and calls; checks the target first
    return_landing,  // the same, for returns
    step,            // one instruction, with no register borrowed
};

// A large program has hundreds of thousands, so each takes 16 bytes.
struct Block {
    static constexpr std::uint32_t is_stub = 1U << 31U;
    static constexpr unsigned branch_bits = 22;
    static constexpr auto first_own = static_cast<unsigned>(Register::r10);
    static_assert(own_registers == 3U << first_own);

    Address pc{};
    std::uint32_t place = 0;  // its code, or else its stub, which a landing never has
    BlockKind kind = BlockKind::direct;
    std::uint32_t own_taken : 2 = 0;
    std::uint32_t incoming : branch_bits = 0;  // the newest direct branch here

    // Zero until translated, and once retired.
    [[nodiscard]] CodeOffset code() const {
        const std::uint32_t current = __atomic_load_n(&place, __ATOMIC_ACQUIRE);
        return CodeOffset{(current & is_stub) == 0 ? current : 0};
    }
    void set_code(CodeOffset offset) {
        __atomic_store_n(&place, static_cast<std::uint32_t>(offset), __ATOMIC_RELEASE);
    }

    // Where branches go meanwhile, if there are any.
    [[nodiscard]] CodeOffset stub() const {
        return CodeOffset{(place & is_stub) != 0 ? place & ~is_stub : 0};
    }
    void set_stub(CodeOffset offset) {
        set_code(CodeOffset{static_cast<std::uint32_t>(offset) | is_stub});
    }

    // As in Position, whenever control reaches it.
    [[nodiscard]] std::uint16_t taken() const {
        return static_cast<std::uint16_t>(own_taken << first_own);
    }
};
static_assert(sizeof(Block) == 16);

// One thread adds, under the translator's lock, while others and emitted code look up.
class BlockTable {
public:
    static constexpr unsigned index_bits = 21;
    static constexpr unsigned neighbourhood_bits = 6;

    BlockTable();

    [[nodiscard]] bool is_mapped() const;
    [[nodiscard]] bool is_nearly_full() const;
    void clear();
    [[nodiscard]] std::uint32_t size() const { return blocks_.size(); }

    // A snapshot's blocks cannot be found until they are listed.
    void transfer(Archive& archive);
    void hide_all();
    void list(std::span<const Block> blocks);

    void prefetch(Address pc) const;
    [[nodiscard]] Block* find(Address pc, BlockKind kind) const;

    // A block's potential is what is pending whenever control reaches it. A new one takes what the
    // first branch to it brings, so that this branch, most often the hot one, needs no add.
    Block& find_or_add(Address pc, BlockKind kind, const Tally& arriving,
                       unsigned taken = own_registers);
    void load_potential(const Block& block, Tally& potential) const;

    [[nodiscard]] std::uint32_t index_of(const Block& block) const {
        return static_cast<std::uint32_t>(&block - blocks_.begin());
    }
    Block& operator[](std::uint32_t index) const { return blocks_[index]; }

    // For the emitted search. Slot `mask + (hash & mask)` holds a tag above a block's index, or 0.
    // Each larger table follows the last, so that a reader never sees one change.
    [[nodiscard]] const std::uint32_t* slots() const { return slots_.data<std::uint32_t>(); }
    [[nodiscard]] const void* mask_address() const { return &mask_; }

private:
    void insert(const Block& block, std::uint32_t mask);

    Pool<Block> blocks_;
    Pool<std::int16_t> potentials_;
    Mapping slots_;
    std::atomic<std::uint32_t> mask_ = 0;
    std::uint32_t snapshot_size_ = 0;
};

}  // namespace tallis::translator
