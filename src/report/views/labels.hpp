// The words that views put beside a recording's numbers.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/file/recording.hpp"

namespace tallis::report {

inline constexpr const char* smaller_calls = "[smaller calls]";
// An event's note, where the job's own notes name those ranks.
inline constexpr const char* lacks_ranks_note =
    "some ranks are missing; `tallis report` names them.";

// What was counted: the command, as one line.
std::string title_of(const Recording& recording);
// `4 ranks`, or `3 of 4 ranks`.
std::string rank_count(const Ranks& ranks);
// When, where and how, as one line.
std::string setting_of(const Recording& recording);
// The runs' times on the wall clock.
Event elapsed_of(const Recording& recording);
// Its own notes, how its runs ended, and why any event has no complete count.
std::vector<std::string> notes_on(const Recording& recording);
std::vector<std::string> notes_on(const Run& run);
std::string unfinished_note(const Region& region);

// Its origin and its marks.
std::string label_of(const Event& event);
std::string label_of(const Recording& recording, std::size_t profile_column);
// Its name, its unit and that label.
std::string caption_of(const Event& event);
std::string thread_of(const Region& region);
const std::string& name_of(const Frame& frame, const Profile& profile);
std::string file_name(const std::string& path);

// Those of the profile's columns.
std::vector<Event> profiled_events(const Recording& recording);
// The one of that name, or else the first that was counted. Throws Error.
std::size_t column_of(std::span<const Event> events, const std::optional<std::string>& name);

// These throw Error, with the cause and the fix.
const Profile& require_profile(const Recording& recording);
void require_counted(const Event& event);

}  // namespace tallis::report
