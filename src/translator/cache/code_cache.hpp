// Holds translated code, links it together, and retires it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "models/trace.hpp"
#include "translator/cache/block_table.hpp"
#include "translator/cache/landing_table.hpp"
#include "translator/cache/position.hpp"
#include "translator/platform/mapping.hpp"

namespace tallis::translator {

// The code translated in one go.
struct Fragment {
    static constexpr unsigned label_bits = 30;

    Address start{};  // the program's PC where it begins, which its marks count from
    std::uint32_t source_before = 0;  // how far from there its instructions lie
    std::uint32_t source_after = 0;
    CodeOffset code{};
    std::uint32_t marks = 0;
    std::uint32_t marks_end = 0;
    std::uint32_t labels : label_bits = 0;
    bool checks_itself : 1 = false;
    bool retired : 1 = false;

    [[nodiscard]] AddressRange source() const {
        return {start - source_before, start + source_after};
    }
    void cover(AddressRange instructions) {
        source_before =
            static_cast<std::uint32_t>(start - std::min(source().begin, instructions.begin));
        source_after = static_cast<std::uint32_t>(std::max(source().end, instructions.end) - start);
    }
};

struct BlockLabel {
    Block* block = nullptr;
    CodeOffset code{};
};

// Changes need the translator's lock. A thread that is in the cache may read without it.
class CodeCache {
public:
    static constexpr std::size_t default_capacity = std::size_t{128} << 20U;
    static constexpr std::size_t stub_size = 20;

    // RIP-relative operands within 2 GiB of `hint` are the fastest.
    CodeCache(const Plan& plan, std::size_t capacity, Address hint);

    [[nodiscard]] bool is_mapped() const;
    [[nodiscard]] bool is_nearly_full() const;
    void clear();  // no thread may be in the cache

    [[nodiscard]] const Plan& plan() const { return plan_; }
    [[nodiscard]] AddressRange range() const { return memory_.range(); }
    [[nodiscard]] Address address(CodeOffset offset) const {
        return range().begin + static_cast<std::uint32_t>(offset);
    }
    [[nodiscard]] CodeOffset offset_of(Address address) const {
        return CodeOffset{static_cast<std::uint32_t>(address - range().begin)};
    }

    BlockTable& blocks() { return blocks_; }
    Pool<models::Stretch>& stretches() { return stretches_; }  // what a trace's steps refer to
    LandingTable& landings(BlockKind kind) {
        return kind == BlockKind::return_landing ? return_landings_ : jump_landings_;
    }

    // For the fragment being written.
    [[nodiscard]] CodeOffset free_code() const { return free_code_; }
    [[nodiscard]] std::uint8_t* free_marks() const { return marks_.end(); }
    Address constant(std::span<const std::int64_t> words);
    CodeOffset add_stub(Block& block);
    void add_branch(CodeOffset displacement, Block& target);

    // Makes the fragment reachable.
    void commit(Fragment fragment, CodeOffset code_end, const std::uint8_t* marks_end,
                std::span<const BlockLabel> labels);

    // Nothing of a snapshot can be reached, or retired, until it is adopted.
    void transfer(Archive& archive);
    [[nodiscard]] std::uint32_t fragment_count() const { return fragments_.size(); }
    void adopt_fragment(std::uint32_t index, std::uint64_t shift);
    void adopt_blocks(std::span<const Block> blocks);

    [[nodiscard]] Position position_at(CodeOffset site) const;

    // A thread inside a retired fragment runs on to its end, unless the fragment checks itself.
    [[nodiscard]] std::span<Fragment* const> live_fragments();
    [[nodiscard]] Fragment& fragment_at(CodeOffset site) const;
    template <typename StubMaker>
    void retire(Fragment& fragment, StubMaker stub_of) {
        for (const std::uint32_t index : labels_of(fragment)) {
            if (Block& block = blocks_[index]; unpublish(block, fragment)) {
                point_branches(block, stub_of(block));
            }
        }
    }

private:
    struct Branch {
        CodeOffset displacement{};
        std::uint32_t next = 0;
    };

    [[nodiscard]] std::span<const std::uint32_t> labels_of(const Fragment& fragment) const;
    void guess_landing(const Block& block);
    bool unpublish(Block& block, Fragment& fragment);
    void point_branches(Block& block, CodeOffset target);

    // The mapping holds constants, then stubs, then fragments.
    const Plan& plan_;
    std::size_t capacity_;
    std::size_t side_size_;
    Mapping memory_;
    std::size_t constants_size_ = 0;
    std::size_t routine_constants_size_ = 0;
    CodeOffset free_code_{};
    bool has_retired_ = false;

    BlockTable blocks_;
    Mapping landings_ = LandingTable::map_pair();
    LandingTable jump_landings_{landings_, 0};
    LandingTable return_landings_{landings_, 1};
    Pool<Fragment> fragments_;
    Pool<Fragment*> unretired_;  // and some that have been since it was last asked for
    Pool<std::uint8_t> marks_;
    Pool<std::uint32_t> labels_;
    Pool<Branch> branches_;
    Pool<std::uint32_t> stub_owners_;
    Pool<models::Stretch> stretches_;
    Mapping recent_constants_;
};

}  // namespace tallis::translator
