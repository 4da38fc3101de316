#include "translator/cache/code_cache.hpp"

#include <algorithm>
#include <cstring>

#include "translator/cache/marks.hpp"

namespace tallis::translator {
namespace {

// More than the largest fragment takes, in any one area.
constexpr std::size_t slack = std::size_t{2} << 20U;
constexpr std::size_t table_slack = 4096;
constexpr std::uint32_t last_branch_index = (1U << Block::branch_bits) - 1;
constexpr std::size_t most_branches = last_branch_index + 1;
constexpr std::size_t remembered_constants = 8192;

}  // namespace

CodeCache::CodeCache(const Plan& plan, std::size_t capacity, Address hint)
    : plan_{plan},
      capacity_{capacity},
      side_size_{value_of(align_up(Address{capacity / 4 + slack}, slack))},
      memory_{Mapping::reserve(2 * side_size_ + capacity + slack,
                               PROT_READ | PROT_WRITE | PROT_EXEC, hint)},
      fragments_{capacity / 128 + 2 * table_slack},
      unretired_{fragments_.capacity()},
      marks_{capacity / 2 + 2 * slack},
      labels_{capacity / 32 + 2 * table_slack},
      branches_{std::min(capacity / 32 + 2 * table_slack, most_branches)},
      stub_owners_{side_size_ / stub_size},
      stretches_{capacity / 64 + 2 * table_slack},
      recent_constants_{remembered_constants * sizeof(CodeOffset)} {
    memory_.use_huge_pages_after(2 * side_size_);
}

bool CodeCache::is_mapped() const {
    return memory_.is_mapped() && blocks_.is_mapped() && landings_.is_mapped() &&
           fragments_.is_mapped() && unretired_.is_mapped() && marks_.is_mapped() &&
           labels_.is_mapped() && branches_.is_mapped() && stub_owners_.is_mapped() &&
           stretches_.is_mapped() && recent_constants_.is_mapped();
}

bool CodeCache::is_nearly_full() const {
    return static_cast<std::size_t>(free_code_) > 2 * side_size_ + capacity_ ||
           constants_size_ + slack > side_size_ || marks_.room() < slack ||
           blocks_.is_nearly_full() ||
           std::min({fragments_.room(), labels_.room(), branches_.room(), stub_owners_.room(),
                     stretches_.room()}) < table_slack;
}

void CodeCache::clear() {
    constants_size_ = 64;
    free_code_ = CodeOffset{static_cast<std::uint32_t>(2 * side_size_)};
    has_retired_ = false;
    blocks_.clear();
    fragments_.resize(0);
    unretired_.resize(0);
    marks_.resize(0);
    labels_.resize(0);
    branches_.resize(1);
    stub_owners_.resize(0);
    stretches_.resize(0);
    recent_constants_.zero();
}

Address CodeCache::constant(std::span<const std::int64_t> words) {
    std::uint64_t hash = words.size();
    for (const std::int64_t word : words) {
        hash = (hash + static_cast<std::uint64_t>(word)) * 0x9e37'79b9'7f4a'7c15;
    }
    const std::size_t size = words.size_bytes();
    CodeOffset& known = recent_constants_.data<CodeOffset>()[(hash >> 40U) % remembered_constants];
    if (known == CodeOffset{} || static_cast<std::size_t>(known) + size > constants_size_ ||
        !std::ranges::equal(words,
                            std::span{pointer_to<std::int64_t>(address(known)), words.size()})) {
        known = offset_of(align_up(range().begin + constants_size_, size));
        std::ranges::copy(words, pointer_to<std::int64_t>(address(known)));
        constants_size_ = static_cast<std::size_t>(known) + size;
    }
    return address(known);
}

CodeOffset CodeCache::add_stub(Block& block) {
    block.set_stub(offset_of(range().begin + side_size_ + stub_owners_.size() * stub_size));
    stub_owners_.append(blocks_.index_of(block));
    return block.stub();
}

void CodeCache::add_branch(CodeOffset displacement, Block& target) {
    branches_.append({displacement, target.incoming});
    target.incoming = (branches_.size() - 1) & last_branch_index;
}

// Other threads may be running these branches. No displacement crosses a cache line, so they see
// the old target or the new one.
void CodeCache::point_branches(Block& block, CodeOffset target) {
    std::uint32_t first = block.incoming;
    for (std::uint32_t* link = &first; *link != 0;) {
        Branch& branch = branches_[*link];
        const Address field = address(branch.displacement);
        const auto distance = static_cast<std::uint32_t>(address(target) - (field + 4));
        asm volatile("movl %1, %0" : "=m"(*pointer_to<std::uint32_t>(field)) : "r"(distance));
        if (has_retired_ && fragment_at(branch.displacement).retired) {
            *link = branch.next;
        } else {
            link = &branch.next;
        }
    }
    block.incoming = first & last_branch_index;
}

void CodeCache::commit(Fragment fragment, CodeOffset code_end, const std::uint8_t* marks_end,
                       std::span<const BlockLabel> labels) {
    if (fragments_.size() == 0) routine_constants_size_ = constants_size_;
    fragment.marks = marks_.size();
    fragment.marks_end = static_cast<std::uint32_t>(marks_end - marks_.begin());
    fragment.labels = labels_.size() & ((1U << Fragment::label_bits) - 1);
    marks_.resize(fragment.marks_end);
    unretired_.append(&fragments_.append(fragment));
    free_code_ = code_end;

    for (const BlockLabel& label : labels) {
        Block& block = *label.block;
        labels_.append(blocks_.index_of(block));
        block.set_code(label.code);
        point_branches(block, label.code);
        guess_landing(block);
    }
}

void CodeCache::guess_landing(const Block& block) {
    if (block.kind == BlockKind::jump_landing || block.kind == BlockKind::return_landing)
        landings(block.kind)[block.pc] = address(block.code());
}

// The first fragment and its constants hold this process's addresses, and so are kept.
void CodeCache::transfer(Archive& archive) {
    archive.require(routine_constants_size_);
    archive.require(jump_landings_.index_base());
    archive.require(return_landings_.index_base());
    const Address stubs = range().begin + side_size_;
    const Address code = stubs + side_size_;
    constants_size_ = archive.table({range().begin, stubs}, constants_size_);
    archive.table({stubs, code}, stub_owners_.size() * stub_size);
    free_code_ = offset_of(
        code + archive.table({code, code + capacity_}, std::max(address(free_code_), code) - code));
    blocks_.transfer(archive);
    archive.table(fragments_);
    archive.table(marks_);
    archive.table(labels_);
    archive.table(branches_);
    archive.table(stub_owners_);
}

void CodeCache::adopt_fragment(std::uint32_t index, std::uint64_t shift) {
    Fragment& fragment = fragments_[index];
    fragment.start = fragment.start + shift;
    unretired_.append(&fragment);
}

void CodeCache::adopt_blocks(std::span<const Block> blocks) {
    blocks_.list(blocks);
    for (const Block& block : blocks)
        if (block.code() != CodeOffset{}) guess_landing(block);
}

std::span<Fragment* const> CodeCache::live_fragments() {
    Fragment** const end =
        std::remove_if(unretired_.begin(), unretired_.end(),
                       [](const Fragment* fragment) { return fragment->retired; });
    unretired_.resize(static_cast<std::size_t>(end - unretired_.begin()));
    return {unretired_.begin(), end};
}

Fragment& CodeCache::fragment_at(CodeOffset site) const {
    return *(std::ranges::upper_bound(fragments_, site, {}, &Fragment::code) - 1);
}

Position CodeCache::position_at(CodeOffset site) const {
    Position position{.pending = Tally{plan_}};
    const auto offset = static_cast<std::uint32_t>(site);
    if (offset < 2 * side_size_) {
        const Block& block = blocks_[stub_owners_[(offset - side_size_) / stub_size]];
        position.pc = block.pc;
        if (block.kind == BlockKind::call_entry) position.stage = Stage::entering;
        position.taken = block.taken();
        blocks_.load_potential(block, position.pending);
        return position;
    }

    const Fragment& fragment = fragment_at(site);
    position.pc = fragment.start;
    const Address start = address(fragment.code);
    const std::span marks{&marks_[fragment.marks], &marks_[fragment.marks_end]};
    const auto within = static_cast<std::uint32_t>(address(site) - start);
    Address reached = start + replay_marks(marks, within, position);
    // The copy is decoded, since the program's own code may have changed.
    while (position.stage == Stage::copied && reached < address(site)) {
        Instruction instruction;
        decode(position.pc, {pointer_to(reached), longest_instruction}, plan_.decode_needs(),
               instruction);
        if (instruction.length == 0) die("translated code is corrupt");
        position.pending += instruction.weights;
        position.pc = instruction.next();
        reached = reached + instruction.length;
    }
    return position;
}

std::span<const std::uint32_t> CodeCache::labels_of(const Fragment& fragment) const {
    const Fragment* next = &fragment + 1;
    return {&labels_[fragment.labels],
            next == fragments_.end() ? labels_.end() : &labels_[next->labels]};
}

// True if there are branches to send elsewhere.
bool CodeCache::unpublish(Block& block, Fragment& fragment) {
    fragment.retired = has_retired_ = true;
    const Fragment* next = &fragment + 1;
    const AddressRange code{address(fragment.code),
                            address(next == fragments_.end() ? free_code_ : next->code)};
    if (block.kind == BlockKind::jump_landing || block.kind == BlockKind::return_landing) {
        LandingTable& table = landings(block.kind);
        if (code.contains(table[block.pc])) table[block.pc] = table.miss();
    }
    if (!code.contains(address(block.code()))) return false;
    block.set_code({});
    return block.incoming != 0;
}

}  // namespace tallis::translator
