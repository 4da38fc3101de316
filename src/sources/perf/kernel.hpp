// The perf_event system calls, and what their failures mean to a user.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>

#include "core/descriptor.hpp"
#include "core/refusal.hpp"

namespace tallis::sources::perf {

// For `thread` (0: the calling one) on any CPU. Empty on failure, with errno set.
core::Descriptor open_event(const perf_event_attr& attributes, pid_t thread = 0, int leader = -1);

// False unless the kernel gave exactly that many words.
bool read_words(const core::Descriptor& event, std::span<std::uint64_t> words) noexcept;
bool set_enabled(const core::Descriptor& event, bool enabled) noexcept;

// kernel.perf_event_paranoid, if it can be read.
std::optional<int> paranoia();
core::Refusal explain_failure(int error, const perf_event_attr& attributes,
                              std::optional<int> paranoia);

}  // namespace tallis::sources::perf
