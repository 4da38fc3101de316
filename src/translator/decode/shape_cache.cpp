#include "translator/decode/shape_cache.hpp"

#include <cstddef>
#include <cstring>

namespace tallis::translator {
namespace {

constexpr std::size_t shape_offset = offsetof(Instruction, length);
constexpr std::size_t largest_shape = sizeof(Instruction) - shape_offset;

std::uint8_t* shape_in(Instruction& instruction) {
    return pointer_to(address_of(&instruction) + shape_offset);
}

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
        const auto& entry = entries_[slot_for(key)];
        if (entry[0] != key) return false;
        std::memcpy(shape_in(instruction), pointer_to(address_of(&entry) + sizeof key),
                    largest_shape);
        instruction.target = {};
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
    constexpr std::size_t unit = sizeof entries_[0];
    if (entries_.room() * unit < sizeof(std::uint64_t) + largest_shape) clear();
    const std::uint64_t key = key_of(first_bytes, instruction.shape_size, needs);
    slot_for(key) = static_cast<std::uint16_t>(entries_.size());
    const std::size_t size =
        address_of(instruction.weights.end()) - address_of(shape_in(instruction));
    (*entries_.end())[0] = key;
    std::memcpy(pointer_to(address_of(entries_.end()) + sizeof key), shape_in(instruction), size);
    entries_.resize(entries_.size() + (sizeof key + size + unit - 1) / unit);
}

}  // namespace tallis::translator
