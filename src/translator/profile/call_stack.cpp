#include "translator/profile/call_stack.hpp"

#include <algorithm>
#include <utility>

namespace tallis::translator {
namespace {

constexpr std::size_t most_levels = std::size_t{1} << 20U;
constexpr unsigned recent_bits = 16;
constexpr std::size_t recent_count = std::size_t{1} << recent_bits;

// An interpreter that jumps from handler to handler would have a frame for each order of them.
constexpr std::ptrdiff_t longest_chain_of_jumps = 16;
// A handler's frame outlasts its return, which leads to code that ends the signal.
constexpr std::uint32_t handler_leeway = sizeof(Address);
// How far below a jump the signal handler that it leaves is looked for.
constexpr std::ptrdiff_t deepest_handler = 256;

}  // namespace

bool CallStack::use_sheet(ProfileStore& store, std::uint32_t sheet) {
    store_ = &store;
    sheet_ = &store.sheet(sheet);
    if (!memory_.is_mapped()) {
        memory_ = Mapping{recent_count * sizeof(Recent) + most_levels * sizeof(Level)};
        recent_ = memory_.data<Recent>();
        top_ = bottom_ = pointer_to<Level>(address_of(recent_ + recent_count));
        deepest_ = pointer_to<Level>(address_of(bottom_) + (most_levels - 1) * sizeof(Level));
        return memory_.is_mapped();
    }
    kernel(SYS_madvise, recent_, recent_count * sizeof(Recent), MADV_DONTNEED);
    for (Level* level = bottom_ + 1; level <= top_; ++level) {
        const Recent& found = frame_for(*level, level->site == 0 ? 0 : level[-1].frame);
        level->frame = found.counted_in;
        level->counts = found.counts;
    }
    return true;
}

[[gnu::noinline]] std::uint32_t CallStack::search_for(const Level& level, std::uint32_t parent) {
    std::uint32_t& first = parent == 0 ? sheet_->first_root : store_->frame(parent).first_child;
    for (std::uint32_t* link = &first; *link != 0; link = &store_->frame(*link).next_sibling) {
        ProfileStore::Frame& child = store_->frame(*link);
        if (child.site != level.site || child.entry != level.entry) continue;
        const std::uint32_t found = std::exchange(*link, child.next_sibling);
        child.next_sibling = std::exchange(first, found);
        return found;
    }

    const std::uint32_t added = store_->add_frame(*sheet_);
    if (added == 0) return 0;
    // A recursion goes back to an ancestor only if that takes no function off the stack, so each
    // function's total stays exact.
    std::uint32_t same = parent;
    bool may_fold = true;
    for (; same != 0; same = store_->frame(same).parent) {
        const ProfileStore::Frame& ancestor = store_->frame(same);
        if (level.function != 0 ? ancestor.function == level.function
                                : ancestor.entry == level.entry)
            break;
        may_fold = may_fold && !ancestor.is_first;
    }
    store_->frame(added) = {.parent = parent,
                            .site = level.site,
                            .entry = level.entry,
                            .function = level.function,
                            .counted_in = same != 0 && may_fold ? same : added,
                            .is_first = same == 0,
                            .next_sibling = std::exchange(first, added)};
    return added;
}

inline CallStack::Recent& CallStack::recent_for(std::uint32_t parent, std::uint32_t site,
                                                std::uint32_t entry) {
    const std::uint32_t hash = parent * 0x9e37'79b1 + (site + entry * 8) * 0x85eb'ca6b;
    return recent_[hash >> (32 - recent_bits)];
}

inline const CallStack::Recent& CallStack::frame_for(const Level& level, std::uint32_t parent) {
    Recent& recent = recent_for(parent, level.site, level.entry);
    if (recent.parent != parent || recent.site != level.site || recent.entry != level.entry) {
        const std::uint32_t frame = search_for(level, parent);
        const std::uint32_t counted_in = store_->frame(frame).counted_in;
        recent = {parent,
                  level.site,
                  level.entry,
                  counted_in,
                  &store_->frame(frame),
                  store_->counts_of(counted_in)};
    }
    return recent;
}

inline void CallStack::push(std::uint32_t site, PlaceNote place, std::uint32_t stack,
                            bool is_call) {
    const std::uint32_t parent = site == 0 ? 0 : top_->frame;
    if (top_ != deepest_) ++top_;
    Level& level =
        *top_ = {.function = place.function(), .stack = stack, .site = site, .entry = place.block};
    const Recent& found = frame_for(level, parent);
    found.frame->calls += is_call ? 1 : 0;
    level.frame = found.counted_in;
    level.counts = found.counts;
}

// Where the callers are unknown, as after a switch to another stack.
void CallStack::begin_root(PlaceNote place, std::uint32_t stack) {
    while (top_ != bottom_ && !top_->is_handler) --top_;
    push(0, place, stack, place.has(PlaceNote::opens));
}

// Whether a jump into the middle of a function goes back to one of its frames: from a part of it
// that the compiler has set aside, or out of a handler, which may have been on another stack.
bool CallStack::resumes(PlaceNote place, std::uint32_t stack) {
    bool has_left_handler = false;
    for (Level* level = top_; level != bottom_ && top_ - level < deepest_handler; --level) {
        const bool fits = has_left_handler ? !is_above(stack, *level) : level->stack == top_->stack;
        if (fits && level->function == place.function()) {
            top_ = level;
            return true;
        }
        has_left_handler = has_left_handler || level->is_handler;
    }
    return false;
}

void CallStack::jump(std::uint32_t site, PlaceNote place, std::uint32_t stack) {
    const std::uint32_t entry_stack = top_->stack - (top_->is_handler ? handler_leeway : 0);
    // The dynamic linker's resolver does not call what it finds.
    if (top_->is_detour) site = (top_--)->site;
    Level* first = top_;
    while (first->site != 0 && first[-1].stack == entry_stack) --first;
    if (top_ - first >= longest_chain_of_jumps) --top_;
    push(site, place, entry_stack, true);
    top_->is_detour = stack != entry_stack;
    // Tail calls in a circle take no more levels.
    top_ =
        std::find_if(first, top_, [&](const Level& level) { return level.frame == top_->frame; });
}

[[gnu::noinline]] void CallStack::move_slowly(PlaceNote before, PlaceNote place,
                                              std::uint32_t stack) {
    if (before.has(PlaceNote::calls)) {
        const bool is_handler = std::exchange(handler_is_next_, false);
        push(before.block, place, stack,
             before.block != 0 || is_handler || place.has(PlaceNote::opens));
        if (is_handler) [[unlikely]] {
            top_->stack += handler_leeway;
            top_->is_handler = true;
            top_->interrupted = interrupted_;
        }
        return;
    }

    const bool may_return =
        before.has(PlaceNote::returns | PlaceNote::leaps) && is_above(stack, *top_);
    if (!may_return && place.function() == top_->function) return;
    std::uint32_t site = before.block;
    const Level* const was = top_;
    while (is_above(stack, *top_) && top_ != bottom_ + 1) site = (top_--)->site;
    const bool has_left_root = is_above(stack, *top_);
    if (place.function() == top_->function) [[likely]] {
        if (has_left_root) top_->stack = stack;
        return;
    }
    if (!place.has(PlaceNote::opens) && resumes(place, stack)) return;
    // A retpoline makes its tail call by a return.
    const bool is_tail_call = place.has(PlaceNote::opens) && stack == top_->stack && top_ == was;
    if (has_left_root || (before.has(PlaceNote::returns) && !is_tail_call)) {
        begin_root(place, stack);
    } else {
        jump(site != 0 ? site : before.block, place, stack);
    }
}

void CallStack::move_to(PlaceNote place, std::uint32_t stack) {
    move_slowly(std::exchange(latest, place), place, stack);
}

// Calls, returns, jumps within a function and those out of a PLT stub are done here.
[[gnu::always_inline]] inline CallStack::Level* CallStack::move_quickly(Level* top,
                                                                        const Departure& departure,
                                                                        const PlaceNote& place,
                                                                        std::uint32_t stack) {
    if (!departure.note.has(PlaceNote::calls)) {
        Level* level = top;
        if (is_above(stack, *level)) [[likely]] {
            --level;
            if (is_above(stack, *level) && level != bottom_) --level;
            if (is_above(stack, *level) || level == bottom_) return nullptr;
        }
        if (level->function == place.function()) [[likely]]
            return level;
        if (stack != top->stack || top[-1].stack == stack || top->is_detour ||
            !place.has(PlaceNote::opens))
            return nullptr;
    }
    const std::uint32_t site = departure.note.block;
    const Recent& recent = recent_for(top->frame, site, place.block);
    if (recent.parent != top->frame || recent.site != site || recent.entry != place.block ||
        top == deepest_ ||
        (!departure.note.has(PlaceNote::calls) && recent.counted_in == top->frame)) [[unlikely]]
        return nullptr;
    ++recent.frame->calls;
    top[1] = {recent.counts, recent.counted_in, place.function(), stack, site, place.block};
    return top + 1;
}

std::uint64_t CallStack::follow(const Moves& moves, const Departure* departures, std::size_t lane,
                                std::uint64_t count) {
    const std::size_t stride = moves.stride;
    Level* top = top_;
    for (std::byte *next = moves.memory, *end = next + moves.bytes; next != end; next += stride) {
        Move& move = *reinterpret_cast<Move*>(next);
        const Departure& departure = departures[move.departure];
        const std::uint64_t reached =
            move.lane(lane) + static_cast<std::uint64_t>(departure.first_pending);
        *top->counts += reached - std::exchange(count, reached);
        const std::uint32_t stack = std::exchange(move.stack, top->frame) +
                                    static_cast<std::uint32_t>(departure.stack_change);
        if (move.arrival.block == 0) [[unlikely]] {
            latest = departure.note;
        } else if (Level* const quick = move_quickly(top, departure, move.arrival, stack))
            [[likely]] {
            top = quick;
        } else {
            top_ = top;
            move_slowly(departure.note, move.arrival, stack);
            top = top_;
        }
    }
    top_ = top;
    if (moves.bytes != 0 && moves.at(moves.bytes - stride).arrival.block != 0)
        latest = moves.at(moves.bytes - stride).arrival;
    return count;
}

// A handler is a root, since what it interrupts does not call it.
void CallStack::enter_handler() {
    if (!std::exchange(handler_is_next_, true)) interrupted_ = latest;
    latest = {0, PlaceNote::calls};
}

void CallStack::leave_handler() {
    for (Level* level = top_; level != bottom_; --level) {
        if (!level->is_handler) continue;
        latest = level->interrupted;
        top_ = level - 1;
        return;
    }
}

}  // namespace tallis::translator
