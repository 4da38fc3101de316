// Every way into translated code, found by the program's address.
#pragma once

#include <atomic>
#include <bitset>
#include <cstdint>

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

enum class ModuleId : std::uint8_t {};
inline constexpr std::size_t most_modules = 256;

struct Block {
    Address pc{};
    CodeOffset code{};           // zero until translated, and once retired
    CodeOffset stub{};           // where branches go meanwhile
    std::uint32_t incoming = 0;  // the newest direct branch here
    BlockKind kind = BlockKind::direct;
    ModuleId module{};
    std::uint16_t taken = own_registers;  // as in Position, whenever control reaches it

    [[nodiscard]] CodeOffset current_code() const {
        CodeOffset current{};
        __atomic_load(&code, &current, __ATOMIC_ACQUIRE);
        return current;
    }
    void set_code(CodeOffset offset) { __atomic_store(&code, &offset, __ATOMIC_RELEASE); }
};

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

    // A snapshot's blocks cannot be found until their module is revealed, and they are listed.
    void transfer(Archive& archive);
    void hide_all();
    void reveal(ModuleId module) { hidden_modules_.reset(static_cast<std::size_t>(module)); }
    void list(const Block& block) { insert(block, mask_.load(std::memory_order_relaxed)); }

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
    std::bitset<most_modules> hidden_modules_;  // among that many blocks
};

}  // namespace tallis::translator
