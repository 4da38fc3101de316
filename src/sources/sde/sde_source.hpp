// Software-defined events: those that the program's own libraries export.
#pragma once

#include "core/source.hpp"

namespace tallis::sources {

class SdeSource final : public core::Source {
public:
    SdeSource() : Source{"sde", {}} {}

    [[nodiscard]] bool is_qualified() const override { return true; }
    [[nodiscard]] std::vector<std::string> discover() const override;
    [[nodiscard]] std::optional<core::NativeEvent> decode(std::string_view name) const override;
    [[nodiscard]] std::optional<core::NativeEvent> presume(std::string_view name) const override;
    [[nodiscard]] std::optional<core::Refusal> check(const core::NativeEvent& event,
                                                     const core::Target& target) const override;
    [[nodiscard]] std::unique_ptr<core::Session> open(std::span<const core::NativeEvent> events,
                                                      const core::Target& target) const override;
};

}  // namespace tallis::sources
