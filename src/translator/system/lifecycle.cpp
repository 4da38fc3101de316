#include "translator/system/lifecycle.hpp"

#include <algorithm>
#include <mutex>

#include "translator/loader/launch.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"
#include "translator/signals/delivery.hpp"
#include "translator/signals/poke.hpp"

namespace tallis::translator {
namespace {

bool are_siblings(const Thread& one, const Thread& other) {
    return &one != &other && other.mode != Mode::unused && one.process_id == other.process_id;
}

// Keeps the process's other threads out of the cache, with their counts published.
class Freeze {
public:
    explicit Freeze(const Thread& thread) : is_own_process_{thread.process_id == process().id()} {
        // A vfork child must not leave the process that it borrows memory from frozen.
        for (std::uint32_t nobody = 0;
             is_own_process_ && !process().frozen_by.compare_exchange_strong(
                                    nobody, static_cast<std::uint32_t>(thread.id));
             nobody = 0) {
            wait_while_frozen(thread);
        }
        const std::lock_guard guard{process().lock()};
        process().threads().hold([&](const Thread& other) { return are_siblings(thread, other); },
                                 true);
    }
    Freeze(const Freeze&) = delete;
    Freeze& operator=(const Freeze&) = delete;
    ~Freeze() {
        if (!is_own_process_) return;
        process().frozen_by = 0;
        wake(process().frozen_by);
    }

    void keep() { is_own_process_ = false; }

private:
    bool is_own_process_;
};

// A vfork child leaves that to the process whose memory it borrows.
void hand_on_translations(const Thread& thread) {
    if (thread.process_id != process().id()) return;
    const std::lock_guard guard{process().lock()};
    process().reuse().save();
}

ExecRequest request_in(const SystemCall& call) {
    const auto& arguments = call.arguments;
    if (call.number == SYS_execve) {
        return {AT_FDCWD, pointer_to<char>(Address{arguments[0]}), Address{arguments[1]},
                Address{arguments[2]}, 0};
    }
    return {static_cast<int>(arguments[0]), pointer_to<char>(Address{arguments[1]}),
            Address{arguments[2]}, Address{arguments[3]}, static_cast<int>(arguments[4])};
}

// The new program inherits the mask and what is ignored, so those must be the real ones.
template <typename Exec>
long with_inherited_signals(Thread& thread, bool blocks_poke, Exec exec) {
    thread.actions->before_exec();
    if (blocks_poke) change_signal_mask(SIG_BLOCK, signal_bit(poke_signal));
    const long result = exec();
    const SignalSet mask = change_signal_mask(SIG_SETMASK, all_signals);
    thread.actions->after_failed_exec();
    if (thread.has_signal()) {
        thread.waiting.mask &= ~signal_bit(poke_signal);
    } else {
        change_signal_mask(SIG_SETMASK, mask & ~signal_bit(poke_signal));
    }
    return result;
}

}  // namespace

void wait_while_frozen(const Thread& thread) {
    if (thread.process_id != process().id()) return;
    std::atomic<std::uint32_t>& frozen_by = process().frozen_by;
    for (std::uint32_t by = frozen_by; by != 0 && by != to_word(thread.id.load()); by = frozen_by) {
        sleep_while(frozen_by, by);
    }
}

void prepare_to_end_process(Thread& thread) {
    Freeze{thread}.keep();
    note_name(thread);
    for (Thread* other : process().threads()) {
        if (other == &thread || are_siblings(thread, *other)) finish_record(*other);
    }
}

long exit_thread(Thread& thread, const SystemCall& call) {
    change_signal_mask(SIG_SETMASK, all_signals);
    if (thread.has_signal()) return call_abandoned;
    note_name(thread);
    {
        const std::lock_guard guard{process().lock()};
        finish_record(thread);
        thread.id = 0;
    }
    static_assert(Mode::unused == Mode{0});
    tallis_exit_thread(call.arguments[0], &thread.mode);
}

long exit_process(Thread& thread, const SystemCall& call) {
    change_signal_mask(SIG_SETMASK, all_signals);
    if (thread.has_signal()) return call_abandoned;
    prepare_to_end_process(thread);
    hand_on_translations(thread);
    return kernel(call);
}

long execute_program(Thread& thread, const SystemCall& call) {
    Record* record = thread.record;
    if (record == nullptr || (record->groups & process().ledger()->open_groups()) == 0) {
        return with_inherited_signals(thread, thread.blocks_poke,
                                      [&] { return tallis_program_call(call); });
    }

    Launch launch{request_in(call), thread.exec_arguments};
    if (thread.asked_for_debugger)
        launch.decline(Problem::debugged);  // it would find only the launcher
    if (const long error = launch.prepare(*process().ledger(), *record, process().launcher)) {
        return error;
    }
    const Freeze freeze{thread};
    hand_on_translations(thread);
    record->blocks_poke = thread.blocks_poke;
    if (process().stable) record->random_state = process().stable->next_random();
    // A poke must not reach the launcher before it has a handler.
    const long result =
        with_inherited_signals(thread, thread.blocks_poke || launch.is_followed(),
                               [&] { return launch.execute(*record, tallis_program_call); });
    note_name(thread);
    return result;
}

}  // namespace tallis::translator
