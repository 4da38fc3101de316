// Follows one thread through the tree of call frames.
#pragma once

#include <cstdint>

#include "translator/platform/mapping.hpp"
#include "translator/profile/moves.hpp"
#include "translator/profile/store.hpp"

namespace tallis::translator {

// A frame ends when the stack pointer rises above its return address, however that comes about:
// a return, longjmp or an exception. A jump to another function is a call too.
class CallStack {
public:
    struct Level {
        std::uint64_t* counts = nullptr;  // of its frame
        std::uint32_t frame = 0;
        std::uint32_t function = 0;
        std::uint32_t stack = 0;  // the low half of the stack pointer as it began
        std::uint32_t site = 0;   // 0 for a root
        std::uint32_t entry = 0;
        bool is_handler = false;
        bool is_detour = false;  // entered by a jump that was no tail call
        PlaceNote interrupted;   // by a handler
    };

    // False if there is no memory. Keeps the levels, as for the child of a fork.
    [[nodiscard]] bool use_sheet(ProfileStore& store, std::uint32_t sheet);

    [[nodiscard]] std::uint32_t frame() const { return top_->frame; }
    // From `latest`.
    void move_to(PlaceNote place, std::uint32_t stack);
    // Also gives each frame its share of the first event, which is in `lane` and began at `count`.
    // Returns what it has come to.
    std::uint64_t follow(const Moves& moves, const Departure* departures, std::size_t lane,
                         std::uint64_t count);
    void enter_handler();
    void leave_handler();

    PlaceNote latest{0, PlaceNote::calls};

private:
    struct Recent {
        std::uint32_t parent;
        std::uint32_t site;
        std::uint32_t entry;
        std::uint32_t counted_in;
        ProfileStore::Frame* frame;
        std::uint64_t* counts;
    };

    static bool is_above(std::uint32_t stack, const Level& level) {
        return static_cast<std::int32_t>(stack - level.stack) > 0;
    }

    // Returns the new top, or null if it takes move_slowly.
    Level* move_quickly(Level* top, const Departure& departure, const PlaceNote& place,
                        std::uint32_t stack);
    void move_slowly(PlaceNote before, PlaceNote place, std::uint32_t stack);
    void push(std::uint32_t site, PlaceNote place, std::uint32_t stack, bool is_call);
    bool resumes(PlaceNote place, std::uint32_t stack);
    void begin_root(PlaceNote place, std::uint32_t stack);
    void jump(std::uint32_t site, PlaceNote place, std::uint32_t stack);
    Recent& recent_for(std::uint32_t parent, std::uint32_t site, std::uint32_t entry);
    const Recent& frame_for(const Level& level, std::uint32_t parent);
    std::uint32_t search_for(const Level& level, std::uint32_t parent);

    ProfileStore* store_ = nullptr;
    ProfileStore::Sheet* sheet_ = nullptr;
    Mapping memory_;
    Recent* recent_ = nullptr;
    Level* bottom_ = nullptr;  // belongs to no frame
    Level* top_ = nullptr;
    Level* deepest_ = nullptr;
    bool handler_is_next_ = false;
    PlaceNote interrupted_;
};

}  // namespace tallis::translator
