// The x87 and vector registers, saved in the standard XSAVE format.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "translator/platform/processor.hpp"

namespace tallis::translator {

using VectorValue = std::array<std::uint64_t, 8>;

class alignas(64) VectorState {
public:
    VectorState() { reset(); }

    // To the state that a new program or a signal handler starts with.
    void reset();

    [[nodiscard]] VectorValue read(unsigned number) const;

    // Writing zeros leaves an unused part unused, since dirty upper halves slow SSE code down.
    void write(unsigned number, const VectorValue& value);

    // Makes this what the kernel would put in a signal frame, and returns those bytes.
    std::span<const std::uint8_t> as_signal_state();

    // Takes the state from a signal frame, which a handler may have edited. False if unreadable.
    bool load_signal_state(Address address);

    // How many bytes the kernel put at `state`.
    static std::size_t size_in_signal_frame(const void* state);

private:
    struct Piece {
        StatePart part;
        std::uint32_t offset;
        std::uint32_t first_word;
        std::uint32_t words;
    };

    static std::array<Piece, 3> pieces_of(unsigned number);
    void bring_into_use(StatePart part);

    // The legacy area.
    std::uint16_t x87_control_ = 0;
    std::array<std::uint8_t, 22> x87_environment_{};
    std::uint32_t mxcsr_ = 0;
    std::uint32_t mxcsr_mask_ = 0;
    std::array<std::uint8_t, 432> legacy_registers_{};
    struct SoftwareBytes {
        std::uint32_t magic = 0;
        std::uint32_t size_with_end_magic = 0;
        std::uint64_t parts = 0;
        std::uint32_t size = 0;
        std::array<std::uint32_t, 7> padding{};
    } software_;

    std::uint64_t parts_in_use_ = 0;
    std::array<std::uint64_t, 7> rest_of_header_{};
    std::array<std::uint8_t, 2176> extended_{};
};

}  // namespace tallis::translator
