#include "core/refusal.hpp"

#include <array>

namespace tallis::core {
namespace {

std::array<std::string_view, 4> pieces_of(const Reason& reason) {
    return {reason.cause, reason.fix.empty() ? "" : ". Fix: ", reason.fix, "."};
}

}  // namespace

void Reason::write(std::span<char> buffer) const noexcept {
    std::size_t used = 0;
    for (const std::string_view piece : pieces_of(*this))
        used += piece.copy(&buffer[used], buffer.size() - 1 - used);
    buffer[used] = '\0';
}

std::string Reason::text() const {
    std::string text;
    for (const std::string_view piece : pieces_of(*this)) text += piece;
    return text;
}

}  // namespace tallis::core
