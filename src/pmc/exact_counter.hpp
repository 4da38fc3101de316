// Exact instructions, counted as a program would count them: through calls into the library.
#pragma once

#include <cstdint>
#include <optional>

#include "core/event_set.hpp"

namespace tallis::pmc {

class ExactCounter {
public:
    // Throws Error where there is no exact counting.
    ExactCounter();

    // After a failed start, every read fails.
    void start() noexcept;
    void stop() noexcept;
    void write(std::uint64_t value) noexcept;
    std::optional<std::uint64_t> read() noexcept;

private:
    core::EventSet events_;
};

}  // namespace tallis::pmc
