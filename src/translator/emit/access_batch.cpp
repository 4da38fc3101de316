#include "translator/emit/access_batch.hpp"

#include <algorithm>

#include "models/geometry.hpp"

namespace tallis::translator {
namespace {

bool have_one_origin(const Access& one, const Access& other) {
    return !one.is_constant() && !one.is_32_bit && !other.is_32_bit &&
           one.place.base == other.place.base && one.place.index == other.place.index &&
           one.place.scale == other.place.scale && one.place.uses_fs == other.place.uses_fs;
}

}  // namespace

// Two accesses in a row within a line's length touch the same lines as one that spans both. Off the
// stack, whether a long span crosses a line is too hard for the host to predict.
bool AccessBatch::merge(const Access& access) {
    if (size_ == 0 || !have_one_origin(accesses_[size_ - 1], access)) return false;
    constexpr std::int64_t line = std::int64_t{1} << models::line_bits;
    Access& earlier = accesses_[size_ - 1];
    const std::int64_t low = std::min(earlier.place.displacement, access.place.displacement);
    const std::int64_t size = std::max(std::int64_t{earlier.place.displacement} + earlier.size,
                                       std::int64_t{access.place.displacement} + access.size) -
                              low;
    if (size == earlier.size && size <= line) return true;
    if (size > (access.place.base == Register::rsp ? line : line / 4) ||
        earlier.is_store != access.is_store)
        return false;
    earlier.place.displacement = static_cast<std::int32_t>(low);
    earlier.size = static_cast<unsigned>(size);
    return true;
}

const Instruction* AccessBatch::gather(std::span<const Instruction> instructions,
                                       const Instruction* step_begin) {
    unsigned changed = 0;
    int stack_change = 0;
    for (const Instruction& instruction : instructions) {
        const Accesses found =
            instruction.access_words != 0 ? accesses_of(instruction) : Accesses{};
        const bool is_group = found.index_bits != 0 || instruction.flow == Flow::repeated;
        const auto is_late = [&](const Access& access) {
            return (access.registers() & changed) != 0;
        };
        if (std::ranges::any_of(found, is_late) || size_ + found.size > accesses_.size() ||
            (is_group && &instruction != instructions.data())) {
            return &instruction;
        }
        for (Access access : found) {
            if (access.place.base == Register::rsp) access.place.displacement += stack_change;
            access.instruction = static_cast<unsigned>(&instruction - step_begin);
            if (is_group || !merge(access)) accesses_[size_++] = access;
        }
        index_bits_ = found.index_bits;
        index_register_ = found.index_register;
        if (is_group) return &instruction + 1;

        const std::optional<int> moved = stack_change_of(instruction);
        stack_change += moved.value_or(0);
        changed |= instruction.registers_written & ~(moved ? bit_of(Register::rsp) : 0U);
    }
    return instructions.data() + instructions.size();
}

}  // namespace tallis::translator
