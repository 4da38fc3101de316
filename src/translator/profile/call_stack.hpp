// Follows one thread through the tree of call frames.
#pragma once

#include <cstdint>

#include "translator/platform/mapping.hpp"
#include "translator/profile/store.hpp"

namespace tallis::translator {

// What a step is to a profile.
struct StepNote {
    static constexpr std::uint32_t calls = 1U << 31U;
    static constexpr std::uint32_t returns = 1U << 30U;
    static constexpr std::uint32_t leaps = 1U << 29U;  // it ends in an indirect jump
    static constexpr std::uint32_t opens = 1U << 28U;  // it is the start of its function

    std::uint32_t block = 0;
    std::uint32_t function_and_traits = 0;

    [[nodiscard]] std::uint32_t function() const { return function_and_traits % opens; }
    [[nodiscard]] bool has(std::uint32_t traits) const {
        return (function_and_traits & traits) != 0;
    }
};

// A frame ends when the stack pointer rises above its return address, however that comes about:
// a return, longjmp or an exception. A jump to another function is a call too.
class CallStack {
public:
    struct Level {
        std::uint32_t frame = 0;
        std::uint32_t function = 0;
        std::uint32_t stack = 0;  // the low half of the stack pointer as it began
        std::uint32_t site = 0;   // 0 for a root
        std::uint32_t entry = 0;
        bool is_handler = false;
        bool is_detour = false;  // entered by a jump that was no tail call
        StepNote interrupted;    // by a handler
    };

    // False if there is no memory. Keeps the levels, as for the child of a fork.
    [[nodiscard]] bool use_sheet(ProfileStore& store, std::uint32_t sheet);

    [[nodiscard]] const Level& top() const { return *top_; }

    // Whether a step just goes on in the top frame. If not, it takes move_to.
    [[nodiscard]] static bool stays(const Level& top, StepNote before, StepNote step,
                                    std::uint32_t stack) {
        if (!before.has(StepNote::calls | StepNote::returns | StepNote::leaps))
            return step.function() == top.function;
        return !before.has(StepNote::calls) && !is_above(stack, top) &&
               step.function() == top.function;
    }
    void move_to(StepNote before, StepNote step, std::uint32_t stack);

    void enter_handler();
    void leave_handler();

    StepNote latest{0, StepNote::calls};  // kept by the caller

private:
    struct Recent {
        std::uint32_t parent;
        std::uint32_t site;
        std::uint32_t entry;
        std::uint32_t frame;
    };

    static bool is_above(std::uint32_t stack, const Level& level) {
        return static_cast<std::int32_t>(stack - level.stack) > 0;
    }

    void push(std::uint32_t site, StepNote step, std::uint32_t stack, bool is_call);
    bool resumes(StepNote step, std::uint32_t stack);
    void begin_root(StepNote step, std::uint32_t stack);
    void jump(std::uint32_t site, StepNote step, std::uint32_t stack);
    std::uint32_t frame_for(const Level& level, std::uint32_t parent);
    std::uint32_t search_for(const Level& level, std::uint32_t parent);

    ProfileStore* store_ = nullptr;
    ProfileStore::Sheet* sheet_ = nullptr;
    Mapping memory_;
    Recent* recent_ = nullptr;
    Level* bottom_ = nullptr;  // belongs to no frame
    Level* top_ = nullptr;
    bool handler_is_next_ = false;
    StepNote interrupted_;
};

}  // namespace tallis::translator
