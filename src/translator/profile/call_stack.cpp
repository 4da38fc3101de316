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
        return memory_.is_mapped();
    }
    kernel(SYS_madvise, recent_, recent_count * sizeof(Recent), MADV_DONTNEED);
    for (Level* level = bottom_ + 1; level <= top_; ++level) {
        const std::uint32_t frame = frame_for(*level, level->site == 0 ? 0 : level[-1].frame);
        level->frame = store.frame(frame).counted_in;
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

inline std::uint32_t CallStack::frame_for(const Level& level, std::uint32_t parent) {
    const std::uint64_t hash =
        ((std::uint64_t{parent} << 32U | level.site) + (std::uint64_t{level.entry} << 16U)) *
        0x9e37'79b9'7f4a'7c15;
    Recent& recent = recent_[hash >> (64 - recent_bits)];
    if (recent.parent != parent || recent.site != level.site || recent.entry != level.entry)
        recent = {parent, level.site, level.entry, search_for(level, parent)};
    return recent.frame;
}

inline void CallStack::push(std::uint32_t site, StepNote step, std::uint32_t stack, bool is_call) {
    const std::uint32_t parent = site == 0 ? 0 : top_->frame;
    if (top_ + 1 != bottom_ + most_levels) ++top_;
    Level level{.function = step.function(), .stack = stack, .site = site, .entry = step.block};
    ProfileStore::Frame& frame = store_->frame(frame_for(level, parent));
    frame.calls += is_call ? 1 : 0;
    level.frame = frame.counted_in;
    *top_ = level;
}

// Where the callers are unknown, as after a switch to another stack.
void CallStack::begin_root(StepNote step, std::uint32_t stack) {
    while (top_ != bottom_ && !top_->is_handler) --top_;
    push(0, step, stack, step.has(StepNote::opens));
}

// Whether a jump into the middle of a function goes back to one of its frames: from a part of it
// that the compiler has set aside, or out of a handler, which may have been on another stack.
bool CallStack::resumes(StepNote step, std::uint32_t stack) {
    bool has_left_handler = false;
    for (Level* level = top_; level != bottom_ && top_ - level < deepest_handler; --level) {
        const bool fits = has_left_handler ? !is_above(stack, *level) : level->stack == top_->stack;
        if (fits && level->function == step.function()) {
            top_ = level;
            return true;
        }
        has_left_handler = has_left_handler || level->is_handler;
    }
    return false;
}

void CallStack::jump(std::uint32_t site, StepNote step, std::uint32_t stack) {
    const std::uint32_t entry_stack = top_->stack;
    // The dynamic linker's resolver does not call what it finds.
    if (top_->is_detour) site = (top_--)->site;
    Level* first = top_;
    while (first->site != 0 && first[-1].stack == entry_stack) --first;
    if (top_ - first >= longest_chain_of_jumps) --top_;
    push(site, step, entry_stack, true);
    top_->is_detour = stack != entry_stack;
    // Tail calls in a circle take no more levels.
    top_ =
        std::find_if(first, top_, [&](const Level& level) { return level.frame == top_->frame; });
}

void CallStack::move_to(StepNote before, StepNote step, std::uint32_t stack) {
    if (before.has(StepNote::calls)) [[likely]] {
        const bool is_handler = std::exchange(handler_is_next_, false);
        push(before.block, step, stack,
             before.block != 0 || is_handler || step.has(StepNote::opens));
        if (is_handler) [[unlikely]] {
            top_->stack += sizeof(Address);  // it returns to code that ends the signal
            top_->is_handler = true;
            top_->interrupted = interrupted_;
        }
        return;
    }

    std::uint32_t site = before.block;
    const Level* const was = top_;
    while (is_above(stack, *top_) && top_ != bottom_ + 1) site = (top_--)->site;
    const bool has_left_root = is_above(stack, *top_);
    if (step.function() == top_->function) [[likely]] {
        if (has_left_root) top_->stack = stack;
        return;
    }
    if (!step.has(StepNote::opens) && resumes(step, stack)) return;
    // A retpoline makes its tail call by a return.
    const bool is_tail_call = step.has(StepNote::opens) && stack == top_->stack && top_ == was;
    if (has_left_root || (before.has(StepNote::returns) && !is_tail_call)) {
        begin_root(step, stack);
    } else {
        jump(site != 0 ? site : before.block, step, stack);
    }
}

// A handler is a root, since what it interrupts does not call it.
void CallStack::enter_handler() {
    if (!std::exchange(handler_is_next_, true)) interrupted_ = latest;
    latest = {0, StepNote::calls};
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
