// Recognises the ways into Tallis's own libraries, which run natively and uncounted.
#pragma once

#include <link.h>

#include <array>
#include <atomic>
#include <optional>
#include <string_view>

#include "translator/platform/address.hpp"

namespace tallis::translator {

class Gates {
public:
    // Calls libc, so it is for native code only.
    void add(AddressRange range);

    [[nodiscard]] bool empty() const { return count_ == 0; }
    [[nodiscard]] bool contains(Address address) const;
    [[nodiscard]] bool is_entry(Address address) const;

    // Whether a PLT stub that jumps through `slot` ends up in a gate, now or once it is bound.
    [[nodiscard]] bool is_behind(Address slot, AddressRange stub_area) const;

private:
    struct Library {
        AddressRange gates;
        const link_map* module = nullptr;
    };

    [[nodiscard]] bool has_name(std::string_view name) const;

    std::array<Library, 8> libraries_{};
    std::atomic<std::size_t> count_ = 0;
};

Gates& gates();

}  // namespace tallis::translator
