// PAPI's appio events, and how each follows from what the hooks count.
#pragma once

#include "core/source.hpp"
#include "io_hooks/counters.hpp"

namespace tallis::sources::appio {

std::vector<core::NativeEvent> list_events();

// What the hooks must do for the event.
io_hooks::Word wants_of(const core::EventCode& event);
core::Sample sample_of(const core::EventCode& event, const io_hooks::Counters& counted);

}  // namespace tallis::sources::appio
