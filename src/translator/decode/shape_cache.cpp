#include "translator/decode/shape_cache.hpp"

#include <cstring>

namespace tallis::translator {
namespace {

std::uint64_t key_of(std::uint64_t first_bytes, std::size_t size, const DecodeNeeds& needs) {
    return first_bytes << (64 - 8 * size) | size << 1U | (needs.stores ? 1U : 0U);
}

}  // namespace

void ShapeCache::clear() {
    slots_ = {};
    entries_.resize(0);
    entries_.append({});
}

std::uint16_t& ShapeCache::slot_for(std::uint64_t key) {
    return slots_[(key ^ key >> 32U) * 0x9e37'79b9'7f4a'7c15 >> (64 - slot_bits)];
}

void ShapeCache::decode(Address address, std::span<const std::uint8_t> bytes,
                        const DecodeNeeds& needs, Instruction& instruction) {
    decltype(instruction.bytes) copy;
    if (bytes.size() < copy.size()) {
        translator::decode(address, bytes, needs, instruction);
        return;
    }
    std::memcpy(copy.data(), bytes.data(), copy.size());
    std::uint64_t first_bytes = 0;
    std::memcpy(&first_bytes, copy.data(), sizeof first_bytes);

    const auto has_size = [&](std::size_t size) __attribute__((always_inline)) {
        const std::uint64_t key = key_of(first_bytes, size, needs);
        const Entry& entry = entries_[slot_for(key)];
        if (entry.key != key) return false;
        instruction = entry.instruction;
        instruction.bytes = copy;
        instruction.place_at(address);
        return true;
    };
    std::uint8_t& guess = sizes_[(first_bytes << 40U) * 0x9e37'79b9'7f4a'7c15 >> (64 - slot_bits)];
    if (has_size(guess + 1U)) return;
    for (guess = 0; guess < longest_shape; ++guess)
        if (has_size(guess + 1U)) return;
    guess = 0;

    translator::decode(address, copy, needs, instruction);
    if (instruction.shape_size == 0 || instruction.shape_size > longest_shape) return;
    if (entries_.room() == 0) clear();
    const std::uint64_t key = key_of(first_bytes, instruction.shape_size, needs);
    slot_for(key) = static_cast<std::uint16_t>(entries_.size());
    entries_.append({key, instruction});
}

}  // namespace tallis::translator
