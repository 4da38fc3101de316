#include "sources/exact/vocabulary.hpp"

#include <string>

namespace tallis::sources::exact {
namespace {

using translator::Event;

Status status_for(translator::Problem problem) {
    switch (problem) {
        case translator::Problem::no_executable_memory: return Status::forbidden;
        case translator::Problem::out_of_memory: return Status::no_memory;
        case translator::Problem::bad_setting: return Status::invalid;
        case translator::Problem::too_many_groups:
        case translator::Problem::too_many_measurements: return Status::conflict;
        default: return Status::unavailable;
    }
}

}  // namespace

Selection::Selection(std::span<const core::NativeEvent> events) {
    for (const core::NativeEvent& event : events)
        mask_.add(events_.emplace_back(static_cast<Event>(event.code.kind)));
}

core::Reason reason_for(translator::Problem problem) noexcept {
    const auto [cause, fix] = translator::explain(problem);
    return {cause, fix};
}

core::Refusal refusal_for(translator::Problem problem) {
    const core::Reason reason = reason_for(problem);
    return {status_for(problem), std::string{reason.cause}, std::string{reason.fix}};
}

}  // namespace tallis::sources::exact
