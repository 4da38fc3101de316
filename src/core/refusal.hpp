// Why something cannot be counted, or was missed: always a cause and a fix.
#pragma once

#include <tallis/types.hpp>

#include <span>
#include <string>
#include <string_view>

namespace tallis::core {

// Borrows its text, so the read path can pass it on without allocating.
struct Reason {
    std::string_view cause;
    std::string_view fix;

    // Writes "cause. Fix: fix." and a NUL, cut to fit.
    void write(std::span<char> buffer) const noexcept;
    [[nodiscard]] std::string text() const;
};

struct Refusal {
    Status status = Status::unavailable;
    std::string cause;
    std::string fix;

    [[nodiscard]] std::string text() const { return Reason{cause, fix}.text(); }
    [[noreturn]] void raise() const { throw Error{status, text()}; }
    bool operator==(const Refusal&) const = default;
};

}  // namespace tallis::core
