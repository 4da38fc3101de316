#include "translator/cache/program_code.hpp"

#include <algorithm>

#include "translator/cache/gates.hpp"
#include "translator/cache/uncounted.hpp"
#include "translator/platform/program_memory.hpp"

namespace tallis::translator {

const Patch* ProgramCode::patch_at(Address address) const {
    const std::span patches = std::span{patches_}.first(patch_count_);
    const auto found = std::ranges::find(patches, address, &Patch::address);
    return found == patches.end() ? nullptr : &*found;
}

bool ProgramCode::add_patch(const Patch& patch) {
    if (patch_count_ == patches_.size()) return false;
    patches_[patch_count_++] = patch;
    return true;
}

bool ProgramCode::is_patched(const Instruction& instruction) const {
    return patch_at(instruction.address) != nullptr;
}

void ProgramCode::read(Address pc, const CodeArea& area, const DecodeNeeds& needs,
                       Instruction& instruction) {
    shapes_.decode(pc, {pointer_to(pc), area.range.contains(pc) ? area.range.end - pc : 0}, needs,
                   instruction);
    instruction.is_counted = !is_uncounted(instruction, area.range.end);
    if (!instruction.is_counted) {
        instruction.weights.clear();
        instruction.bytes_loaded = instruction.bytes_stored = instruction.access_words = 0;
    }
    if (instruction.flow != Flow::jump) return;
    if (const Patch* patch = patch_at(pc)) decode(pc, patch->original, needs, instruction);
}

CodeArea ProgramCode::read_anywhere(Address pc, DecodeNeeds needs, Instruction& instruction) {
    CodeArea area = areas_.find(pc).value_or(CodeArea{{pc, pc}});
    // A JIT may free the next page at any time, or its file may not reach that far yet.
    if (area.changeable) area.range.end = std::min(area.range.end, align_up(pc + 1, page_size));
    needs.stores = area.changeable;
    read(pc, area, needs, instruction);
    if (instruction.flow == Flow::unknown && area.range.contains(pc) &&
        area.range.end - pc < longest_instruction && areas_.find(area.range.end) &&
        is_readable(area.range.end, 1)) {
        area = {{pc, pc + longest_instruction}, true, area.origin};
        needs.stores = true;
        read(pc, area, needs, instruction);
    }
    return area;
}

std::span<const Instruction> ProgramCode::read_stub(Address pc, const CodeArea& area,
                                                    const DecodeNeeds& needs,
                                                    std::array<Instruction, 2>& stub) {
    constexpr std::string_view endbr64{"\xf3\x0f\x1e\xfa"};
    constexpr std::string_view jump_through_slot{"\xff\x25"};
    constexpr char bnd_prefix = '\xf2';
    if (!area.range.contains(pc) || area.changeable) return {};

    // Most targets are no stubs, and this is much quicker than decoding them.
    std::string_view bytes{pointer_to<char>(pc), area.range.end - pc};
    const std::size_t count = bytes.starts_with(endbr64) ? 2 : 1;
    if (count == 2) bytes.remove_prefix(endbr64.size());
    if (bytes.starts_with(bnd_prefix)) bytes.remove_prefix(1);
    if (!bytes.starts_with(jump_through_slot)) return {};

    for (Instruction& instruction : std::span{stub}.first(count)) {
        decode(pc, {pointer_to(pc), area.range.end - pc}, needs, instruction);
        if (is_uncounted(instruction, area.range.end)) return {};
        pc = instruction.next();
    }
    return std::span{stub}.first(stub[count - 1].flow == Flow::indirect_jump ? count : 0);
}

std::optional<GateEntry> ProgramCode::gate_at(Address pc, const CodeArea& area) {
    if (gates().empty()) return std::nullopt;
    if (gates().is_entry(pc)) return GateEntry{};
    std::array<Instruction, 2> storage;
    const std::span stub = read_stub(pc, area, {}, storage);
    if (stub.empty() || !gates().is_behind(stub.back().target, area.range)) return std::nullopt;
    return GateEntry{stub.back().target};
}

}  // namespace tallis::translator
