// A worked example of a source: the machine's tasks. docs/adding-a-source.md walks through it.
#pragma once

#include "core/source.hpp"

namespace tallis::example {

class LoadSource final : public core::Source {
public:
    LoadSource();

    [[nodiscard]] std::optional<core::Refusal> check(const core::NativeEvent& event,
                                                     const core::Target& target) const override;
    [[nodiscard]] std::unique_ptr<core::Session> open(std::span<const core::NativeEvent> events,
                                                      const core::Target& target) const override;
};

}  // namespace tallis::example
