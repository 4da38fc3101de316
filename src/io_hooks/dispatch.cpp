// Where every caught call arrives, and the hooks that keep the others working.
#include <sys/mman.h>

#include "io_hooks/call.hpp"
#include "io_hooks/install.hpp"
#include "io_hooks/stream_position.hpp"

namespace tallis::io_hooks {
namespace {

void (*finish_linker)() = nullptr;

// Runs after the program's exit handlers, and before libc flushes the streams.
TALLIS_UNCOUNTED void finish_program() {
    if (finish_linker != nullptr) finish_linker();
    settle_streams(true);
}

[[noreturn]] void start_program(Call& call) {
    finish_linker = reinterpret_cast<void (*)()>(call.arguments[5]);
    call.arguments[5] = word_of(&finish_program);
    tallis_io_hand_over(call);
}

struct Legacy {
    void* (*routine)(void*);
    void* argument;
    Periods periods;
};

TALLIS_UNCOUNTED void* begin_thread(Legacy* legacy) {
    const Legacy own = *legacy;
    system_call(SYS_munmap, word_of(legacy), sizeof own);
    thread_state()->periods = own.periods;
    return own.routine(own.argument);
}

// A new thread belongs to the periods that its parent does.
long start_thread(Call& call) {
    const ThreadState* parent = thread_state();
    bool inherits = false;
    for (std::size_t index = 0; parent != nullptr && index < state.slots_used; ++index) {
        const std::uint32_t period = parent->periods[index];
        inherits = inherits || (period != 0 && period == state.slots[index].board.load()->period);
    }
    if (!inherits) return call.forward();
    const long page = system_call(SYS_mmap, 0, sizeof(Legacy), PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page < 0) {
        Meter{}.add(quantity::lost_programs);
        return call.forward();
    }
    Word* routine = &call.arguments[word_of(call.function().detail)];
    *pointer_at<Legacy>(word_of(page)) = {reinterpret_cast<void* (*)(void*)>(routine[0]),
                                          pointer_at<void>(routine[1]), parent->periods};
    routine[0] = word_of(&begin_thread);
    routine[1] = word_of(page);
    const long result = call.forward();
    if (static_cast<int>(result) != 0) system_call(SYS_munmap, page, sizeof(Legacy));
    return result;
}

// Cancellation and exceptions unwind through a hook, whose module the program's linker may not
// know.
long find_unwind_table(const Call& call) {
    const long result = call.forward();
    const Word address = call.argument(0);
    if (static_cast<int>(result) == 0 || address < host.begin || address >= host.end) return result;
    *call.pointer<std::array<Word, 5>>(1) = {0, host.begin, host.end, 0, host.unwind_table};
    return 0;
}

TALLIS_UNCOUNTED long on_other_call(Call& call) {
    switch (call.function().action) {
        case Action::start_program: start_program(call);
        case Action::start_thread: return start_thread(call);
        case Action::find_unwind_table: return find_unwind_table(call);
        case Action::leave_streams: settle_streams(false); return call.forward();
        default: settle_streams(false); return on_exec(call);
    }
}

}  // namespace
}  // namespace tallis::io_hooks

TALLIS_UNCOUNTED long tallis_io_on_call(tallis::io_hooks::Call& call) {
    using namespace tallis::io_hooks;  // NOLINT(google-build-using-namespace): C names are global
    if (tallis_io_errno_offset == 0) [[unlikely]]
        finish_installing();
    const Action action = call.function().action;
    if (action < Action::read_items) return on_descriptor_call(call);
    return action < Action::start_program ? on_stream_call(call) : on_other_call(call);
}
