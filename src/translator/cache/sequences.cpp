#include "translator/cache/sequences.hpp"

#include <linux/rseq.h>

#include <algorithm>

#include "translator/decode/decoder.hpp"
#include "translator/platform/program_memory.hpp"

namespace tallis::translator {

std::optional<PlainOperand> Sequences::learn(const Instruction& load, const Instruction& store) {
    constexpr std::uint64_t longest_lead_in = 64;
    if (load.loads_address_into == Register::none || !store.has_memory_operand ||
        value_of(load.target) % alignof(rseq_cs) != 0) {
        return std::nullopt;
    }
    const std::optional<PlainOperand> place = place_of_store(store, load.loads_address_into);
    const std::optional descriptor = place ? read_from_program<rseq_cs>(load.target) : std::nullopt;
    if (!descriptor || descriptor->version != 0 ||
        descriptor->start_ip - value_of(store.next()) > longest_lead_in ||
        descriptor->post_commit_offset > page_size) {
        return std::nullopt;
    }
    const Address start{descriptor->start_ip};
    const Sequence sequence{{start, start + descriptor->post_commit_offset},
                            Address{descriptor->abort_ip}};
    const std::optional signature = read_from_program<std::uint32_t>(sequence.abort - 4);
    if (!signature || sequence.code.size() == 0 || sequence.code.contains(sequence.abort)) {
        return std::nullopt;
    }
    if (find(start) == nullptr) known_.append(sequence).signature = *signature;
    return place;
}

const Sequence* Sequences::find(Address pc) const {
    const Sequence* found = std::ranges::find_if(
        known_, [&](const Sequence& sequence) { return sequence.code.contains(pc); });
    return found == known_.end() ? nullptr : found;
}

bool Sequences::any_in(AddressRange range) const {
    return std::ranges::any_of(
        known_, [&](const Sequence& sequence) { return sequence.code.overlaps(range); });
}

void Sequences::forget(AddressRange range) {
    const Sequence* kept_end =
        std::remove_if(known_.begin(), known_.end(),
                       [&](const Sequence& sequence) { return sequence.code.overlaps(range); });
    known_.resize(static_cast<std::size_t>(kept_end - known_.begin()));
}

}  // namespace tallis::translator
