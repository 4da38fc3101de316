#include "translator/emit/counters.hpp"

#include <bit>
#include "translator/platform/processor.hpp"

namespace tallis::translator {
namespace {

std::size_t parking_slot(unsigned index) {
    return offsetof(Slots, parked) + index * sizeof(VectorValue);
}

unsigned widest_vector() {
    return processor().has_avx512 ? 512 : 256;
}

constexpr std::uint8_t bit(unsigned index) {
    return static_cast<std::uint8_t>(1U << index);
}

}  // namespace

std::uint8_t CounterEmitter::borrowed_among(std::uint32_t registers) const {
    std::uint8_t borrowed = 0;
    for (unsigned index = 0; registers != 0 && index < out_.plan().borrowed(); ++index) {
        if ((registers >> out_.plan().borrowed_register(index) & 1U) != 0) borrowed |= bit(index);
    }
    return borrowed;
}

Xbyak::Xmm CounterEmitter::vector(unsigned index, unsigned bits) const {
    return vector_named(out_.plan().borrowed_register(index), bits);
}

Xbyak::Xmm CounterEmitter::bank_register(unsigned index) const {
    return vector(index, 64 * out_.plan().bank_lanes());
}

std::size_t CounterEmitter::bank_slot(unsigned bank) const {
    return offsetof(Slots, lanes) + sizeof(std::uint64_t) * bank * out_.plan().bank_lanes();
}

void CounterEmitter::load(const Xbyak::Xmm& vector, std::size_t slot) {
    out_.vmovups(vector, out_.slot(slot));
}

void CounterEmitter::store(std::size_t slot, const Xbyak::Xmm& vector) {
    out_.vmovups(out_.slot(slot), vector);
}

//     vpaddq  xmm31, xmm31, [amounts]       for a bank in a register
//
//     vmovups xmm29, gs:[bank]              for one in memory
//     vpaddq  xmm29, xmm29, [amounts]
//     vmovups gs:[bank], xmm29
void CounterEmitter::settle(const Tally& wanted) {
    const Plan& plan = out_.plan();
    Tally& pending = out_.position().pending;
    const unsigned width = plan.bank_lanes();
    for (unsigned bank = 0, first = 0; first < pending.size(); ++bank, first += width) {
        const unsigned used = std::min(width, pending.size() - first);
        std::array<std::int64_t, 8> amounts{};
        bool any = false;
        for (unsigned lane = 0; lane < used; ++lane) {
            amounts[lane] = pending[first + lane] - wanted[first + lane];
            any = any || amounts[lane] != 0;
        }
        if (!any) continue;

        reclaim();
        out_.end_copying();
        const bool in_memory = bank >= plan.resident();
        const Xbyak::Xmm counters = bank_register(std::min(bank, plan.resident()));
        if (in_memory) load(counters, bank_slot(bank));
        out_.vpaddq(counters, counters, out_.near(out_.cache().constant({amounts.data(), width})));
        if (in_memory) store(bank_slot(bank), counters);
        for (unsigned lane = first; lane < first + used; ++lane) pending[lane] = wanted[lane];
        out_.mark(out_.position().stage);
    }
}

void CounterEmitter::read_lane(unsigned lane, const Xbyak::Reg64& into) {
    const unsigned bank = lane / out_.plan().bank_lanes();
    const unsigned within = lane % out_.plan().bank_lanes();
    if (bank < out_.plan().resident() && (out_.position().lent & bit(bank)) == 0) {
        if (within == 0) return out_.vmovq(into, vector(bank, 128));
        if (within == 1) return out_.vpextrq(into, vector(bank, 128), 1);
        store(bank_slot(bank), bank_register(bank));
    }
    out_.mov(into, out_.slot(offsetof(Slots, lanes) + sizeof(std::uint64_t) * lane));
}

void CounterEmitter::copy_lanes(unsigned lanes, const Xbyak::RegExp& place) {
    const Plan& plan = out_.plan();
    for (unsigned bank = 0, first = 0; first < lanes; ++bank, first += plan.bank_lanes()) {
        const unsigned bits = 64 * std::clamp(std::bit_ceil(lanes - first), 2U, plan.bank_lanes());
        const Xbyak::Xmm counters = vector(std::min(bank, plan.resident()), bits);
        if (bank >= plan.resident()) load(counters, bank_slot(bank));
        out_.vmovups(out_.ptr[place + first * sizeof(std::uint64_t)], counters);
    }
}

void CounterEmitter::park(unsigned index) {
    if ((changed_ & bit(index)) == 0) return;
    const bool whole = (out_.position().lent_whole & bit(index)) != 0;
    store(parking_slot(index), vector(index, whole ? widest_vector() : 128));
    changed_ &= static_cast<std::uint8_t>(~bit(index));
}

//     addps xmm15, xmm1    =>    vmovups gs:[bank], xmm15
//                                vmovups xmm15, gs:[parked]
//                                addps   xmm15, xmm1
//
// Only an instruction that itself uses the upper halves gets them loaded, so clean stays clean.
void CounterEmitter::lend_to(const Instruction& instruction) {
    out_.give_back(instruction.registers_used, instruction.registers_written);
    const std::uint8_t wanted = borrowed_among(instruction.vectors_used);
    const bool wide = instruction.vector_width == VectorWidth::wide;
    Position& position = out_.position();
    for (unsigned index = 0; wanted >> index != 0; ++index) {
        const std::uint8_t ready = wide ? position.lent_whole : position.lent;
        if ((wanted & ~ready & bit(index)) == 0) continue;
        out_.end_copying();
        if ((position.lent & bit(index)) != 0) {
            park(index);
        } else if (index < out_.plan().resident()) {
            store(bank_slot(index), bank_register(index));
        }
        load(vector(index, wide ? widest_vector() : 128), parking_slot(index));
        position.lent |= bit(index);
        if (wide) position.lent_whole |= bit(index);
        out_.mark();
    }
}

void CounterEmitter::note_writes(const Instruction& instruction) {
    const std::uint8_t written = borrowed_among(instruction.vectors_written);
    changed_ |= written;
    Position& position = out_.position();
    if (instruction.vector_width == VectorWidth::narrow && (written & ~position.lent_whole) != 0) {
        position.lent_whole |= written;
        out_.mark(position.stage == Stage::copied ? Stage::settled : position.stage);
    }
}

void CounterEmitter::reclaim() {
    Position& position = out_.position();
    for (unsigned index = 0; position.lent != 0; ++index) {
        if ((position.lent & bit(index)) == 0) continue;
        out_.end_copying();
        park(index);
        if (index < out_.plan().resident()) load(bank_register(index), bank_slot(index));
        position.lent &= static_cast<std::uint8_t>(~bit(index));
        position.lent_whole &= position.lent;
        out_.mark();
    }
    changed_ = 0;
}

void CounterEmitter::store_all() {
    for (unsigned bank = 0; bank < out_.plan().resident(); ++bank) {
        store(bank_slot(bank), bank_register(bank));
    }
}

void CounterEmitter::load_all() {
    for (unsigned bank = 0; bank < out_.plan().resident(); ++bank) {
        load(bank_register(bank), bank_slot(bank));
    }
}

}  // namespace tallis::translator
