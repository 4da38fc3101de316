// The kernel's signal frame, which we both read and build.
#pragma once

#include <ucontext.h>

#include <csignal>
#include <optional>
#include <span>

#include "translator/platform/context.hpp"
#include "translator/platform/signal_mask.hpp"

namespace tallis::translator {

// A ucontext_t, as far as the kernel writes it.
struct SignalContext {
    std::uint64_t flags = 0;
    std::uint64_t link = 0;
    stack_t stack{};
    mcontext_t machine{};
    SignalSet mask = 0;

    [[nodiscard]] std::uint64_t get(int name) const {
        return static_cast<std::uint64_t>(machine.gregs[name]);
    }
    void set(int name, std::uint64_t value) { machine.gregs[name] = static_cast<greg_t>(value); }
    [[nodiscard]] Address pc() const { return Address{get(REG_RIP)}; }
    void divert_to(const void* code) { set(REG_RIP, value_of(address_of(code))); }

    [[nodiscard]] bool is_64_bit() const;
    void take_registers(const Context& context);

    // Returns false if the frame's vector state cannot be read.
    bool restore(Context& context) const;
};

struct SignalFrame {
    Address return_address{};
    SignalContext context;
    siginfo_t info{};
};

static_assert(offsetof(SignalFrame, info) == 312, "tallis_enter_handler relies on this");

// The program's alternate stack, as sigaltstack sets it.
class AlternateStack {
public:
    AlternateStack() = default;
    explicit AlternateStack(const stack_t& stack);

    [[nodiscard]] const stack_t& setting() const { return stack_; }
    [[nodiscard]] stack_t as_seen_from(Address stack_pointer) const;
    [[nodiscard]] bool is_enabled() const { return stack_.ss_size != 0; }
    [[nodiscard]] bool is_in_use(Address stack_pointer) const;
    [[nodiscard]] AddressRange range() const;

    // sigaltstack's own checks. Returns 0, or the negated error number.
    long change(const stack_t& stack, Address stack_pointer);
    void disarm_if_asked();

private:
    stack_t stack_{nullptr, SS_DISABLE, 0};
};

// Copies the frame and the vector state to where the kernel would put them: below the red zone, or
// on `alternate` if that is given. Null if they do not fit.
SignalFrame* push_frame(const SignalFrame& frame, std::span<const std::uint8_t> vector_state,
                        const AlternateStack* alternate);

// The frame that describes `context`, with its vector state left in place.
SignalFrame frame_for(Context& context, SignalSet mask, const AlternateStack& alternate);

inline std::span<const std::uint8_t> vector_state_of(const SignalFrame& frame) {
    const void* state = frame.context.machine.fpregs;
    return {static_cast<const std::uint8_t*>(state), VectorState::size_in_signal_frame(state)};
}

}  // namespace tallis::translator
