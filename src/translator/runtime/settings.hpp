// The translator's two settings, which exist to test it and to save address space.
#pragma once

#include <cstddef>
#include <optional>

#include "translator/emit/plan.hpp"

namespace tallis::translator {

struct Settings {
    Scheme scheme = Scheme::avx;
    std::size_t cache_capacity = 0;

    [[nodiscard]] bool is_valid() const;
};

// Nothing if a variable has a bad value.
std::optional<Settings> settings_from_environment();

}  // namespace tallis::translator
