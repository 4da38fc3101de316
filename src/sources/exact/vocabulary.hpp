// The translator's events and problems, in the core's terms.
#pragma once

#include <span>
#include <vector>

#include "core/source.hpp"
#include "translator/event.hpp"
#include "translator/problem.hpp"

namespace tallis::sources::exact {

// The events of a session, in its order.
class Selection {
public:
    explicit Selection(std::span<const core::NativeEvent> events);

    [[nodiscard]] translator::EventMask mask() const { return mask_; }
    [[nodiscard]] std::span<const translator::Event> events() const { return events_; }
    [[nodiscard]] std::size_t size() const { return events_.size(); }
    translator::Event operator[](std::size_t index) const { return events_[index]; }

    void pick(const translator::Counts& counts, const core::Reason* missed,
              std::span<core::Sample> samples) const noexcept {
        for (std::size_t index = 0; index < samples.size(); ++index)
            samples[index] = {counts[events_[index]], 0, 0, missed};
    }

private:
    std::vector<translator::Event> events_;
    translator::EventMask mask_;
};

core::Reason reason_for(translator::Problem problem) noexcept;
core::Refusal refusal_for(translator::Problem problem);

inline void require(translator::Problem problem) {
    if (problem != translator::Problem::none) refusal_for(problem).raise();
}

}  // namespace tallis::sources::exact
