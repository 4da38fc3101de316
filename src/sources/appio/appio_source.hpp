// The program's I/O, as the calls that it and its libraries make into libc.
#pragma once

#include "core/source.hpp"

namespace tallis::sources {

class AppioSource final : public core::Source {
public:
    AppioSource();

    [[nodiscard]] bool is_qualified() const override { return true; }
    [[nodiscard]] std::vector<std::string> discover() const override;
    [[nodiscard]] std::optional<core::Refusal> check(const core::NativeEvent& event,
                                                     const core::Target& target) const override;
    [[nodiscard]] std::unique_ptr<core::Session> open(std::span<const core::NativeEvent> events,
                                                      const core::Target& target) const override;
};

}  // namespace tallis::sources
