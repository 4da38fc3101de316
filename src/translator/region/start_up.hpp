// Sets the translator up inside a program that is already running.
#pragma once

#include <atomic>
#include <cstdint>

#include "translator/event.hpp"
#include "translator/problem.hpp"

namespace tallis::translator {

// The first call does the work, and may use the heap.
Problem start_translator();

// Makes sure that translated code counts `events`, and can stop at an overflow of `watched`.
void plan_for(EventMask events, EventMask watched);

// Measurements that have overflow handlers say so, since checking for overflow slows all code.
void change_watchers(int change);
// The same for the measurements that need each modelled event.
void change_modellers(EventMask events, int change);
// Grows with each of those changes. Until it does, a plan that suited a measurement still suits it.
inline constinit std::atomic<std::uint64_t> demands = 1;

// If not, each region must first catch up on whatever we could not see since the last one.
bool sees_every_change();
void catch_up();

Problem open_ledger();

}  // namespace tallis::translator
