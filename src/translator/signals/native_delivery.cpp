#include "translator/signals/native_delivery.hpp"

#include <cerrno>

#include "translator/platform/program_memory.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"
#include "translator/signals/delivery.hpp"
#include "translator/system/resumption.hpp"

namespace tallis::translator {

std::optional<SystemCall> interrupted_call(const SignalContext& context, long number) {
    struct [[gnu::packed]] CallSite {
        std::uint8_t move_to_eax;
        std::int32_t number;
        std::uint16_t system_call;
    };
    const auto result = static_cast<long>(context.get(REG_RAX));
    const bool may_be_partial = result > 0 && number >= 0;
    if (result != -EINTR && !may_be_partial) return std::nullopt;
    const std::optional<CallSite> site =
        read_from_program<CallSite>(context.pc() - sizeof(CallSite));
    if (!site || site->system_call != 0x050f) return std::nullopt;
    if (site->move_to_eax == 0xb8) {
        if (may_be_partial && site->number != number) return std::nullopt;
        number = site->number;
    }
    if (number < 0) return std::nullopt;
    const SystemCall call{number,
                          {context.get(REG_RDI), context.get(REG_RSI), context.get(REG_RDX),
                           context.get(REG_R10), context.get(REG_R8), context.get(REG_R9)}};
    return !may_be_partial || returns_partial_transfer(call) ? std::optional{call} : std::nullopt;
}

void deliver_natively(Thread* thread, SignalFrame& frame) {
    const int number = frame.info.si_signo;
    const Action action = (thread != nullptr ? *thread->actions : process().actions()).take(number);
    if (!action.has_handler()) {
        if (action.is_default() || is_fault(frame.info)) raise_by_default(frame.info);
        return;
    }

    // Our handler always asks for the alternate stack, so the frame may not be where it belongs.
    const AlternateStack in_kernel{frame.context.stack};
    const bool is_ours =
        thread != nullptr && frame.context.stack.ss_sp == thread->signal_stack().ss_sp;
    const bool has_switched = in_kernel.range().contains(address_of(&frame)) &&
                              !in_kernel.range().contains(Address{frame.context.get(REG_RSP)});
    AlternateStack alternate = is_ours ? thread->program_stack : in_kernel;
    frame.return_address = action.restorer;
    frame.context.stack = alternate.setting();
    SignalFrame* placed = &frame;
    if (is_ours || (has_switched && !action.has(SA_ONSTACK))) {
        placed = push_frame(frame, vector_state_of(frame),
                            action.has(SA_ONSTACK) ? &alternate : nullptr);
    }
    if (thread != nullptr) {
        thread->has_signal_stack = false;
        thread->attention |= attention::changes;
    }
    if (placed == nullptr) {
        siginfo_t fault{};
        fault.si_signo = SIGSEGV;
        fault.si_code = SI_KERNEL;
        raise_by_default(fault);
        change_signal_mask(SIG_UNBLOCK, signal_bit(SIGSEGV));
    }

    std::optional<SignalSet> blocked;
    if (const std::optional<SystemCall> call = interrupted_call(frame.context)) {
        blocked = temporary_mask_of(*call);
    }
    alternate.disarm_if_asked();
    tallis_enter_handler(placed, action.handler,
                         action.mask_for(number, blocked.value_or(frame.context.mask)),
                         is_ours ? &alternate.setting() : nullptr);
}

}  // namespace tallis::translator
