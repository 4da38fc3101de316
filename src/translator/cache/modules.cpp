#include "translator/cache/modules.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "translator/emit/run.hpp"
#include "translator/platform/digest.hpp"
#include "translator/platform/program_memory.hpp"

namespace tallis::translator {
namespace {

// All other code: anonymous, changeable, or in the place of a spoiled module.
constexpr ModuleId no_module{};

constexpr std::size_t notes_for_one_fragment = 16 * Run::longest;

// These add up, in any order, to a module's digest.
std::uint64_t digest_at(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
    return digest_of(bytes) * (2 * offset + 1);
}

template <typename Field>
Field field_at(Address place) {
    Field field{};
    std::memcpy(&field, pointer_to(place), sizeof field);
    return field;
}

template <typename Field>
void add_to_field(Address place, std::uint64_t amount) {
    const auto field = static_cast<Field>(field_at<Field>(place) + amount);
    std::memcpy(pointer_to(place), &field, sizeof field);
}

}  // namespace

void Modules::transfer(Archive& archive) {
    archive.table(modules_);
    archive.table(spans_);
    archive.table(notes_);
}

void Modules::start() {
    if (modules_.size() == 0) modules_.append({.is_spoiled = true});
    for (Module& module : modules_) {
        module.is_asleep = true;
        module.fresh_size = 0;
    }
    (*this)[no_module] = {.code_size = (*this)[no_module].code_size, .is_spoiled = true};
    cache_.blocks().hide_all();
    spans_.append(here(no_module));
    is_recording_ = true;
}

Modules::Weight Modules::weight() const {
    Weight weight;
    for (const Module& module : modules_) {
        weight.whole += module.code_size;
        if (module.is_spoiled) {
            weight.spoiled += module.code_size;
        } else {
            weight.fresh += module.fresh_size;
        }
    }
    return weight;
}

Modules::Span Modules::here(ModuleId module) const {
    return {cache_.fragment_count(), cache_.blocks().size(), notes_.size(), module};
}

std::span<Block> Modules::blocks_between(const Span& span, const Span& next) const {
    return {&cache_.blocks()[span.block], &cache_.blocks()[next.block]};
}

// A sleeping module's spans all have a successor.
template <typename Visit>
void Modules::each_span(const Module& module, Visit visit) {
    for (const Span& span : spans_)
        if (span.module == id_of(module)) visit(span, *(&span + 1));
}

void Modules::enter(const CodeArea& area) {
    if (spans_.room() < 2 || notes_.room() < notes_for_one_fragment) return stop();
    current_ = find_or_add(area);
    if ((spans_.end() - 1)->module != current_) spans_.append(here(current_));
    first_new_block_ = cache_.blocks().size();
    first_new_code_ = cache_.free_code();
}

ModuleId Modules::find_or_add(const CodeArea& area) {
    if (area.identity == 0 || area.changeable ||
        area.range.size() > std::numeric_limits<std::uint32_t>::max()) {
        return no_module;
    }
    for (const Module& module : modules_) {
        if (module.is_asleep || !module.range.overlaps(area.range)) continue;
        const bool is_same = module.identity == area.identity && !module.is_spoiled &&
                             module.range.begin == area.range.begin;
        return is_same ? id_of(module) : no_module;
    }
    for (Module& module : modules_) {
        if (!module.is_asleep || module.is_spoiled || module.identity != area.identity) continue;
        module.is_spoiled = !fits(module, area.range);
        if (module.is_spoiled) continue;
        wake(module, area.range);
        return id_of(module);
    }
    if (modules_.room() == 0) return no_module;
    return id_of(modules_.append(
        {.identity = area.identity, .range = area.range, .cache = cache_.range().begin}));
}

bool Modules::fits(const Module& module, AddressRange range) {
    const std::uint64_t shift = range.begin - module.range.begin;
    const std::uint64_t relative_shift = shift - (cache_.range().begin - module.cache);
    // A file that has shrunk is unreadable from its end on.
    if (range.size() != module.range.size() || (module.is_fixed && shift != 0) ||
        !is_readable(range.begin + std::max(module.read_size, 1U) - 1, 1)) {
        return false;
    }
    // Other code may have a block at an address that one of the module's will have.
    const bool may_collide =
        module.has_strays || std::ranges::any_of(modules_, [](const Module& other) {
            return other.has_strays && !other.is_asleep;
        });
    bool is_possible = true;
    std::uint64_t digest = 0;
    each_span(module, [&](const Span& span, const Span& next) {
        constexpr std::uint32_t ahead = 12;
        for (std::uint32_t index = span.note; index != next.note; ++index) {
            if (index + ahead < notes_.size())
                __builtin_prefetch(pointer_to(range.begin + notes_[index + ahead].offset));
            const Note note = notes_[index];
            if (note.source_size != 0) {
                digest += digest_at(note.offset,
                                    {pointer_to(range.begin + note.offset), note.source_size});
            } else if (note.kind == Reference::relative) {
                const auto distance = static_cast<std::uint64_t>(
                    field_at<std::int32_t>(cache_.address(CodeOffset{note.offset})));
                is_possible = is_possible && fits_32_bits(distance + relative_shift);
            }
        }
        if (!may_collide) return;
        for (const Block& block : blocks_between(span, next)) {
            is_possible =
                is_possible && cache_.blocks().find(block.pc + shift, block.kind) == nullptr;
        }
    });
    return is_possible && digest == module.digest;
}

void Modules::wake(Module& module, AddressRange range) {
    const std::uint64_t shift = range.begin - module.range.begin;
    const std::uint64_t relative_shift = shift - (cache_.range().begin - module.cache);
    each_span(module, [&](const Span& span, const Span& next) {
        for (const Note note : std::span{&notes_[span.note], &notes_[next.note]}) {
            const Address field = cache_.address(CodeOffset{note.offset});
            switch (note.kind) {
                case Reference::absolute: add_to_field<std::uint64_t>(field, shift); break;
                case Reference::negated: add_to_field<std::uint64_t>(field, -shift); break;
                case Reference::relative: add_to_field<std::uint32_t>(field, relative_shift); break;
                case Reference::fixed: break;
            }
        }
        for (std::uint32_t index = span.fragment; index != next.fragment; ++index)
            cache_.adopt_fragment(index, shift);
        for (Block& block : blocks_between(span, next)) block.pc = block.pc + shift;
    });
    // Another thread may enter from the first of these on.
    each_span(module, [&](const Span& span, const Span& next) {
        cache_.adopt_blocks(blocks_between(span, next));
    });
    module.range = range;
    module.cache = cache_.range().begin;
    module.is_asleep = false;
}

void Modules::forget(AddressRange range) {
    for (Module& module : modules_)
        if (!module.is_asleep && module.range.overlaps(range)) module.is_spoiled = true;
}

// From the decoder's copies, as the file may have been rewritten by the time of the snapshot.
void Modules::note_source(std::span<const Instruction> adjacent) {
    if (!is_recording_ || current_ == no_module || adjacent.empty()) return;
    std::array<std::uint8_t, Run::longest * longest_instruction + 1> bytes;
    std::uint16_t size = 0;
    for (const Instruction& instruction : adjacent) {
        std::memcpy(&bytes[size], instruction.bytes.data(), instruction.bytes.size());
        size += instruction.length;
    }
    if (size == 0) return;
    Module& module = (*this)[current_];
    const auto offset = static_cast<std::uint32_t>(adjacent.front().address - module.range.begin);
    notes_.append({.offset = offset, .source_size = size});
    module.digest += digest_at(offset, {bytes.data(), size});
    module.read_size = std::max(module.read_size, offset + size);
}

void Modules::note_reference(Reference kind, CodeOffset field) {
    if (!is_recording_ || current_ == no_module) return;
    if (kind == Reference::fixed) {
        (*this)[current_].is_fixed = true;
    } else {
        notes_.append({.offset = static_cast<std::uint32_t>(field), .kind = kind});
    }
}

void Modules::note_link(const Block& block) {
    if (!is_recording_) return;
    const Span* after =
        std::ranges::upper_bound(spans_, cache_.blocks().index_of(block), {}, &Span::block);
    if (const ModuleId owner = (after - 1)->module; owner != current_)
        (*this)[current_].is_spoiled = (*this)[owner].is_spoiled = true;
}

void Modules::end_fragment(bool is_reusable) {
    if (!is_recording_) return;
    Module& module = (*this)[current_];
    for (const Block& block : blocks_between({.block = first_new_block_}, here(current_)))
        module.has_strays = module.has_strays || !module.range.contains(block.pc);
    const std::uint32_t size = static_cast<std::uint32_t>(cache_.free_code()) -
                               static_cast<std::uint32_t>(first_new_code_);
    module.code_size += size;
    module.fresh_size += size;
    module.is_spoiled = module.is_spoiled || !is_reusable;
}

}  // namespace tallis::translator
