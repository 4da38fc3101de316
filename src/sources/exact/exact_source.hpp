// CPU events counted exactly, by translating the running code.
#pragma once

#include <vector>

#include "core/source.hpp"

namespace tallis::sources {

class ExactSource final : public core::Source {
public:
    ExactSource();

    [[nodiscard]] std::string_view name() const override { return "exact"; }
    [[nodiscard]] std::span<const core::NativeEvent> events() const override { return events_; }
    [[nodiscard]] std::optional<core::Refusal> check(const core::NativeEvent& event,
                                                     const core::Target& target) const override;
    [[nodiscard]] std::unique_ptr<core::Session> open(std::span<const core::NativeEvent> events,
                                                      const core::Target& target) const override;

private:
    std::vector<core::NativeEvent> events_;
};

}  // namespace tallis::sources
