#include "translator/region/invitation.hpp"

#include <dirent.h>
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <mutex>

#include "translator/cache/gates.hpp"
#include "translator/ledger/thread_status.hpp"
#include "translator/region/libc_hooks.hpp"
#include "translator/region/own_thread.hpp"
#include "translator/runtime/dispatcher.hpp"
#include "translator/runtime/private_files.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"
#include "translator/signals/native_delivery.hpp"
#include "translator/signals/poke.hpp"

namespace tallis::translator {
namespace {

constexpr long answer_milliseconds = 5000;

// Not one that has ended, nor a worker of the kernel's, such as io_uring starts.
bool runs_user_code(int id) {
    constexpr unsigned kernel_worker = 0x10 | 0x4000;  // PF_IO_WORKER, PF_USER_WORKER
    const auto [state, flags] =
        read_thread_status(Text<64>{"/proc/self/task/", id, "/stat"}.c_str());
    return state != 'Z' && state != 'X' && (flags & kernel_worker) == 0;
}

long call_blocked_in(int id) {
    const File file{Text<64>{"/proc/self/task/", id, "/syscall"}.c_str()};
    Text<32> line;
    line.fill([&](char* buffer, std::size_t capacity) { return file.read(buffer, capacity); });
    return line.view().find(" 0x") == std::string_view::npos ? -1 : parse_number<long>(line.view());
}

template <typename Visitor>
bool for_each_thread_id(Visitor visit) {
    const File folder{"/proc/self/task", O_RDONLY | O_DIRECTORY};
    alignas(dirent64) std::array<char, 1024> buffer;
    for (;;) {
        const long size = kernel(SYS_getdents64, folder.descriptor(), buffer.data(), buffer.size());
        if (size <= 0) return size == 0;
        for (long at = 0; at < size;) {
            const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
            if (const int id = parse_number<int>(entry->d_name); id != 0) visit(id);
            at += entry->d_reclen;
        }
    }
}

// Any thread that runs natively can start another by a `syscall` of its own, which no hook sees. So
// the kernel must be asked, but counting is far quicker than listing.
bool process_has_threads(std::size_t count) {
    // This call does nothing, and fails if there is another thread.
    return (count == 1 && kernel(SYS_unshare, CLONE_THREAD) == 0) || thread_count() == count;
}

bool is_of_this_process(const Thread& thread) {
    return thread.mode != Mode::unused && thread.process_id == process().id();
}

bool is_in(const Thread& thread, GroupSet group) {
    const Record* record = thread.record;
    return record != nullptr && (record->groups & group) != 0;
}

bool is_former_member(const Thread& thread, GroupSet group) {
    return is_of_this_process(thread) && (thread.former_groups & group) != 0;
}

void join(Thread& thread, GroupSet group) {
    if (Record* record = thread.record) {
        record->groups |= group;
        return;
    }
    Record& record = process().ledger()->claim(group);
    record.process = thread.process_id;
    record.thread = thread.id;
    thread.published = thread.lanes;
    thread.record = &record;
}

// Puts those that we know of in the group. Returns whether any must yet be brought into
// translation.
bool enlist_known_threads(GroupSet group, Invitees invitees) {
    const Thread* const caller = thread_data.thread;
    const auto is_wanted = [&](const Thread& thread) {
        return is_of_this_process(thread) && !is_in(thread, group) &&
               (&thread == caller || invitees == Invitees::everyone ||
                (invitees == Invitees::former_members && is_former_member(thread, group)));
    };
    Threads& threads = process().threads();
    threads.hold([&](const Thread& thread) { return &thread != caller && is_wanted(thread); });
    bool needs_fence = false;
    for (Thread* thread : threads) {
        if (invitees == Invitees::caller) thread->former_groups &= ~group;
        if (thread != caller && thread->mode == Mode::native && invitees != Invitees::caller &&
            has_ended(*thread)) {
            finish_record(*thread);
            release(*thread);
        }
        if (!is_wanted(*thread)) continue;
        const bool had_record = thread->record != nullptr;
        join(*thread, group);
        thread->is_invited = thread != caller;
        // It may be leaving translation unseen, and would then get no poke.
        if (!had_record && thread != caller && thread->mode != Mode::native) needs_fence = true;
    }
    if (needs_fence) fence_other_threads();
    bool any_is_native = false;
    for (Thread* thread : threads) {
        if (!is_in(*thread, group)) continue;
        if (thread->mode != Mode::native) thread->is_invited = false;
        any_is_native = any_is_native || thread->is_invited;
    }
    return any_is_native;
}

// A translated thread tells us when it ends. Any other may have ended, and a new one made up the
// count, so those are looked at afterwards.
bool knows_every_thread() {
    const auto is_known = [](const Thread* thread) {
        return is_of_this_process(*thread) && thread->id != 0;
    };
    const auto has_ended_unseen = [&](const Thread* thread) {
        return is_known(thread) && thread != thread_data.thread &&
               thread->mode != Mode::translated && has_ended(*thread);
    };
    const Threads& threads = process().threads();
    return process_has_threads(
               static_cast<std::size_t>(std::ranges::count_if(threads, is_known))) &&
           std::ranges::none_of(threads, has_ended_unseen);
}

// Returns whether any was new to us, or nothing on failure.
std::optional<bool> discover_threads() {
    if (knows_every_thread()) return false;
    Threads& threads = process().threads();
    bool any = false;
    bool has_memory = true;
    const bool is_listed = for_each_thread_id([&](int id) {
        if (threads.find(id) != nullptr || !runs_user_code(id)) return;
        Thread* thread = threads.add(Mode::native, process().id(), process().actions());
        if (thread != nullptr) threads.name(*thread, id);
        has_memory = has_memory && thread != nullptr;
        any = true;
    });
    return is_listed && has_memory ? std::optional{any} : std::nullopt;
}

// Returns whether any thread is awaited, or nothing on failure.
std::optional<bool> enlist_threads(GroupSet group, Invitees invitees) {
    const SignalsBlocked blocked;
    const std::lock_guard guard{process().lock()};
    for (;;) {
        if (enlist_known_threads(group, invitees))
            return thread_count() != 0 ? std::optional{true} : std::nullopt;  // a poke needs /proc
        if (invitees != Invitees::everyone) return false;
        if (const std::optional<bool> any_new = discover_threads(); any_new != true) return any_new;
    }
}

bool wait_for_answer(Thread& thread) {
    const std::uint64_t serial = thread.serial;
    const int id = thread.id;
    const auto is_awaited = [&] {
        return thread.serial == serial && thread.is_invited && thread.mode == Mode::native;
    };
    thread.wants_another_poke = true;
    for (Patience patience{answer_milliseconds}; is_awaited() && runs_user_code(id);) {
        if (thread.wants_another_poke.exchange(false)) {
            thread.seen_waiting_in = call_blocked_in(id);
            if (poke(process().id(), id) != 0) thread.wants_another_poke = true;
        }
        if (!patience.wait()) return false;
    }
    if (thread.serial == serial) thread.is_invited = false;
    return true;
}

}  // namespace

// A thread that is still native may start another, so this goes on until a round awaits nobody.
Problem invite_threads(unsigned group, Invitees invitees) {
    const GroupSet bit = GroupSet{1} << group;
    for (;;) {
        const std::optional<bool> awaits_any = enlist_threads(bit, invitees);
        if (!awaits_any) return Problem::unreachable_thread;
        if (!*awaits_any) return Problem::none;
        for (Thread* thread : process().threads()) {
            if (is_in(*thread, bit) && !wait_for_answer(*thread))
                return Problem::unreachable_thread;
        }
    }
}

bool dismiss_threads(unsigned group, const Thread* starter, bool remembers) {
    const GroupSet bit = GroupSet{1} << group;
    const SignalsBlocked blocked;
    const std::lock_guard guard{process().lock()};
    bool remembers_any = false;
    for (Thread* thread : process().threads()) {
        if (is_of_this_process(*thread) && is_in(*thread, bit)) {
            thread->record.load()->groups &= ~bit;
            if (remembers && thread != starter) thread->former_groups |= bit;
        }
        remembers_any = remembers_any || (remembers && is_former_member(*thread, bit));
    }
    // The caller leaves on its way out of the library, unless its signal mask must be put back.
    process().threads().hold([](const Thread& thread) {
        return (&thread != thread_data.thread || thread.blocks_poke) && !is_counted(thread);
    });
    return remembers_any;
}

bool has_former_members(unsigned group) {
    const SignalsBlocked blocked;
    const std::lock_guard guard{process().lock()};
    return std::ranges::any_of(process().threads(), [&](const Thread* thread) {
        return is_former_member(*thread, GroupSet{1} << group) && !has_ended(*thread);
    });
}

void accept_invitation(Thread& thread, SignalFrame& frame) {
    SignalContext& context = frame.context;
    const std::optional<SystemCall> call =
        interrupted_call(context, thread.seen_waiting_in.exchange(-1));
    const bool is_in_library = thread_data.library_depth != 0;
    if (!is_counted(thread) || is_in_library || tallis_hook_depth != 0 ||
        gates().contains(context.pc()) || is_hook_stub(context.pc())) {
        // The library's own way out will notice. Anywhere else, a later poke will do.
        if (is_in_library) {
            thread_data.thread = &thread;
            prepare_first_return(thread);
            thread.is_invited = false;
        }
        thread.wants_another_poke = true;
        if (call && failed(static_cast<long>(context.get(REG_RAX)))) {
            context.set(REG_RAX, to_word(call->number));
            context.set(REG_RIP, value_of(context.pc() - 2));
        }
        return;
    }

    context.restore(thread.context);
    thread.context.fs = fs_base();
    thread.context.gs = gs_base();
    thread.starting_mask = context.mask;
    thread.blocked_call = call ? call->number : -1;
    thread.has_signal_stack = false;
    thread.attention |= attention::changes;
    thread.mode = Mode::translated;
    tallis_switch_stack(thread.stack_top(), begin_translating, thread);
}

}  // namespace tallis::translator
