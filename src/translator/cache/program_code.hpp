// The program's code, as the translator must see it.
#pragma once

#include <array>
#include <optional>

#include "translator/cache/code_areas.hpp"
#include "translator/cache/sequences.hpp"
#include "translator/decode/shape_cache.hpp"

namespace tallis::translator {

// An instruction that we have replaced with a jump, in the code that runs natively.
struct Patch {
    Address address{};
    std::array<std::uint8_t, 5> original{};
};

struct GateEntry {
    std::optional<Address> slot;  // of a PLT stub, which is a gate only while the slot says so
};

// Needs the translator's lock.
class ProgramCode {
public:
    explicit ProgramCode(bool sees_every_call) : areas_{sees_every_call} {}

    [[nodiscard]] bool is_mapped() const {
        return areas_.is_mapped() && shapes_.is_mapped() && sequences_.is_mapped();
    }
    CodeAreas& areas() { return areas_; }
    Sequences& sequences() { return sequences_; }

    // With each new plan.
    void clear() {
        areas_.clear();
        shapes_.clear();
    }

    // Decodes within `area`, as if nothing were patched.
    void read(Address pc, const CodeArea& area, const DecodeNeeds& needs, Instruction& instruction);

    // Also reads an instruction that runs on into the next area. Returns all that was needed.
    CodeArea read_anywhere(Address pc, DecodeNeeds needs, Instruction& instruction);

    // The jump of the PLT stub at `pc`, and the endbr64 before it if there is one.
    [[nodiscard]] static std::span<const Instruction> read_stub(Address pc, const CodeArea& area,
                                                                const DecodeNeeds& needs,
                                                                std::array<Instruction, 2>& stub);

    // `area` is where a stub is looked for.
    [[nodiscard]] static std::optional<GateEntry> gate_at(Address pc, const CodeArea& area);

    // False if there is no room.
    bool add_patch(const Patch& patch);
    [[nodiscard]] bool is_patched(const Instruction& instruction) const;

private:
    [[nodiscard]] const Patch* patch_at(Address address) const;

    CodeAreas areas_;
    ShapeCache shapes_;
    Sequences sequences_;
    std::array<Patch, 64> patches_{};
    std::size_t patch_count_ = 0;
};

}  // namespace tallis::translator
