// CPU events counted exactly or modelled, by translating the running code.
#pragma once

#include "core/source.hpp"

namespace tallis::sources {

class ExactSource final : public core::Source {
public:
    ExactSource();

    [[nodiscard]] bool can_join_command() const override { return true; }
    [[nodiscard]] std::string_view formula_of(const core::NativeEvent& event) const override;
    [[nodiscard]] std::optional<core::Refusal> check(const core::NativeEvent& event,
                                                     const core::Target& target) const override;
    [[nodiscard]] std::unique_ptr<core::Session> open(std::span<const core::NativeEvent> events,
                                                      const core::Target& target) const override;
};

}  // namespace tallis::sources
