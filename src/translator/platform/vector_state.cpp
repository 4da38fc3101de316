#include "translator/platform/vector_state.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>

#include "translator/platform/program_memory.hpp"

namespace tallis::translator {
namespace {

constexpr std::uint16_t initial_x87_control = 0x37f;
constexpr std::uint32_t initial_mxcsr = 0x1f80;
constexpr std::size_t legacy_size = 512;
constexpr std::uint64_t legacy_parts = bit_of(StatePart::x87) | bit_of(StatePart::xmm);

}  // namespace

void VectorState::reset() {
    parts_in_use_ = 0;
    mxcsr_ = initial_mxcsr;
}

std::array<VectorState::Piece, 3> VectorState::pieces_of(unsigned number) {
    const auto piece = [](StatePart part, unsigned index, std::uint32_t first,
                          std::uint32_t words) {
        return Piece{part, processor().extent(part).offset + index * words * 8, first, words};
    };
    if (number >= 16) return {piece(StatePart::zmm_16_to_31, number - 16, 0, 8)};
    return {piece(StatePart::xmm, number, 0, 2), piece(StatePart::ymm_upper, number, 2, 2),
            piece(StatePart::zmm_upper, number, 4, 4)};
}

// XSAVEOPT leaves old bytes in a part that is not in use.
void VectorState::bring_into_use(StatePart part) {
    if ((parts_in_use_ & bit_of(part)) != 0) return;
    parts_in_use_ |= bit_of(part);
    const std::array kept{mxcsr_, mxcsr_mask_};
    const Processor::Extent extent = processor().extent(part);
    std::memset(pointer_to(address_of(this) + extent.offset), 0, extent.size);
    if (part == StatePart::x87) x87_control_ = initial_x87_control;
    mxcsr_ = kept[0];
    mxcsr_mask_ = kept[1];
}

VectorValue VectorState::read(unsigned number) const {
    VectorValue value{};
    for (const Piece& piece : pieces_of(number)) {
        if ((parts_in_use_ & bit_of(piece.part)) == 0) continue;
        std::copy_n(pointer_to<std::uint64_t>(address_of(this) + piece.offset), piece.words,
                    value.begin() + piece.first_word);
    }
    return value;
}

void VectorState::write(unsigned number, const VectorValue& value) {
    for (const Piece& piece : pieces_of(number)) {
        const auto words = std::span{value}.subspan(piece.first_word, piece.words);
        if ((parts_in_use_ & bit_of(piece.part)) == 0) {
            if (std::ranges::all_of(words, [](std::uint64_t word) { return word == 0; })) continue;
            bring_into_use(piece.part);
        }
        std::ranges::copy(words, pointer_to<std::uint64_t>(address_of(this) + piece.offset));
    }
}

std::span<const std::uint8_t> VectorState::as_signal_state() {
    const std::uint64_t in_use = parts_in_use_ | legacy_parts;
    for (unsigned part = 0; part < processor().extents.size(); ++part) {
        bring_into_use(static_cast<StatePart>(part));
    }
    parts_in_use_ = in_use;
    if (const Processor::Extent keys = processor().extent(StatePart::protection_keys);
        keys.size != 0) {
        asm volatile("rdpkru"
                     : "=a"(*pointer_to<std::uint32_t>(address_of(this) + keys.offset))
                     : "c"(0)
                     : "edx");
        parts_in_use_ |= bit_of(StatePart::protection_keys);
    }

    const std::uint32_t size = processor().signal_state_size;
    const std::uint32_t end_magic = FP_XSTATE_MAGIC2;
    software_ = {FP_XSTATE_MAGIC1, size + std::uint32_t{sizeof end_magic}, processor().signal_parts,
                 size};
    std::memcpy(pointer_to(address_of(this) + size), &end_magic, sizeof end_magic);
    return {pointer_to(address_of(this)), software_.size_with_end_magic};
}

std::size_t VectorState::size_in_signal_frame(const void* state) {
    const SoftwareBytes& software = static_cast<const VectorState*>(state)->software_;
    return software.magic == FP_XSTATE_MAGIC1 ? software.size_with_end_magic : legacy_size;
}

bool VectorState::load_signal_state(Address address) {
    if (address == Address{}) {
        reset();
        return true;
    }
    if (!is_readable(address, legacy_size)) return false;
    const std::size_t size = std::clamp<std::size_t>(size_in_signal_frame(pointer_to(address)),
                                                     legacy_size, processor().signal_state_size);
    if (!is_readable(address, size)) return false;

    // Keep out what would make our own XRSTOR fault.
    const std::uint32_t valid_mxcsr = mxcsr_mask_ | 0xffbfU;
    parts_in_use_ = legacy_parts;
    std::memcpy(pointer_to(address_of(this)), pointer_to(address), size);
    parts_in_use_ &= processor().saved_parts;
    rest_of_header_ = {};
    mxcsr_mask_ = valid_mxcsr;
    mxcsr_ &= valid_mxcsr;
    return true;
}

}  // namespace tallis::translator
