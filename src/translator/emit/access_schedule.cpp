#include "translator/emit/access_schedule.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "models/geometry.hpp"

namespace tallis::translator {
namespace {

bool have_one_form(const Access& one, const Access& other) {
    return !one.is_constant() && !one.is_32_bit && !other.is_32_bit &&
           one.place.base == other.place.base && one.place.index == other.place.index &&
           one.place.scale == other.place.scale && one.place.uses_fs == other.place.uses_fs;
}

}  // namespace

const Instruction* AccessSchedule::last_to_set(const Access& access) const {
    const Instruction* last = nullptr;
    for (unsigned registers = access.registers(); registers != 0; registers &= registers - 1)
        last = std::max(last, set_by_[static_cast<unsigned>(std::countr_zero(registers))],
                        std::less{});
    return last;
}

// Two accesses within a line's length touch the same lines as one that spans both. Only the latest
// word of an origin may grow, so that each line is still missed by the right kind of access.
bool AccessSchedule::merge(const Access& access) {
    constexpr std::int64_t line = std::int64_t{1} << models::line_bits;
    const Instruction* const set_by = last_to_set(access);
    bool may_grow = true;
    for (std::size_t index = size_; index-- > first_mergeable_;) {
        Word& word = words_[index];
        Access& earlier = word.access;
        if (word.origin_set_by != set_by || !have_one_form(earlier, access)) continue;
        const std::int64_t start =
            std::int64_t{access.place.displacement} +
            (access.place.base == Register::rsp ? stack_change_ - word.stack_change : 0);
        const std::int64_t low = std::min<std::int64_t>(earlier.place.displacement, start);
        const std::int64_t size =
            std::max(std::int64_t{earlier.place.displacement} + earlier.size, start + access.size) -
            low;
        if (size == earlier.size) return true;
        if (std::exchange(may_grow, false) && index >= taken_ && size <= line &&
            earlier.is_store == access.is_store && std::in_range<std::int32_t>(low)) {
            earlier.place.displacement = static_cast<std::int32_t>(low);
            earlier.size = static_cast<unsigned>(size);
            return true;
        }
    }
    return false;
}

// Words are written together for as long as their addresses follow from the registers as they are.
void AccessSchedule::add_block(std::span<const Instruction> block, bool goes_on) {
    if (!goes_on || size_ > models::Stretch::most_words) {
        size_ = first_mergeable_ = 0;
        set_by_ = {};
        stack_change_ = 0;
    }
    taken_ = size_;
    const Instruction* batch = nullptr;
    int stack_change_at_batch = 0;
    for (const Instruction& instruction : block) {
        const Accesses found =
            instruction.access_words != 0 ? accesses_of(instruction) : Accesses{};
        const bool is_group = found.index_bits != 0 || instruction.flow == Flow::repeated;
        for (Access access : found) {
            if (!is_group && merge(access)) continue;
            const Instruction* const set_by = last_to_set(access);
            const std::int64_t displacement =
                std::int64_t{access.place.displacement} +
                (access.place.base == Register::rsp ? stack_change_ - stack_change_at_batch : 0);
            if (batch == nullptr || is_group || (set_by != nullptr && set_by >= batch) ||
                !std::in_range<std::int32_t>(displacement)) {
                batch = &instruction;
                stack_change_at_batch = stack_change_;
            } else {
                access.place.displacement = static_cast<std::int32_t>(displacement);
            }
            access.instruction = static_cast<unsigned>(&instruction - block.data());
            words_[size_++] = {.access = access,
                               .written_at = batch,
                               .origin_set_by = set_by,
                               .stack_change = stack_change_at_batch};
        }
        if (is_group && found.size != 0) {
            words_[size_ - 1].index_bits = found.index_bits;
            words_[size_ - 1].index_register = found.index_register;
            first_mergeable_ = size_;
            batch = nullptr;
        }

        const std::optional<int> moved = stack_change_of(instruction);
        stack_change_ += moved.value_or(0);
        for (unsigned set = instruction.registers_written & ~(moved ? bit_of(Register::rsp) : 0U);
             set != 0; set &= set - 1)
            set_by_[static_cast<unsigned>(std::countr_zero(set))] = &instruction;
    }
}

std::span<const AccessSchedule::Word> AccessSchedule::take_words_at(
    const Instruction& instruction) {
    const std::size_t first = taken_;
    while (taken_ != size_ && words_[taken_].written_at == &instruction) ++taken_;
    return std::span{words_}.subspan(first, taken_ - first);
}

}  // namespace tallis::translator
