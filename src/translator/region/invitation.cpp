#include "translator/region/invitation.hpp"

#include <dirent.h>

#include <cerrno>
#include <mutex>

#include "translator/cache/gates.hpp"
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

template <std::size_t Capacity>
Text<Capacity> read_thread_file(int id, std::string_view name) {
    const File file{Text<64>{"/proc/self/task/", id, "/", name}.c_str()};
    Text<Capacity> text;
    text.fill([&](char* buffer, std::size_t capacity) { return file.read(buffer, capacity); });
    return text;
}

// Not one that has ended, nor a worker of the kernel's, such as io_uring starts.
bool runs_user_code(int id) {
    constexpr unsigned kernel_worker = 0x10 | 0x4000;  // PF_IO_WORKER, PF_USER_WORKER
    const Text status = read_thread_file<256>(id, "stat");
    std::string_view fields = status.view().substr(status.view().rfind(')') + 1);
    take_field(fields, ' ');
    const std::string_view state = take_field(fields, ' ');
    for (int skipped = 0; skipped < 5; ++skipped) take_field(fields, ' ');
    return !state.empty() && state != "Z" && state != "X" &&
           (parse_number<unsigned>(fields) & kernel_worker) == 0;
}

long call_blocked_in(int id) {
    const Text line = read_thread_file<32>(id, "syscall");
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

// Far quicker than listing them.
bool knows_every_thread() {
    const std::size_t count = thread_count();
    std::size_t known = 0;
    for (const Thread* thread : process().threads())
        known +=
            thread->process_id == process().id() && thread->id != 0 && !has_ended(*thread) ? 1 : 0;
    return count != 0 && known == count;
}

bool is_in_group(const Thread& thread, unsigned group) {
    const Record* record = thread.record;
    return record != nullptr && (record->groups >> group & 1U) != 0;
}

// Returns whether any thread was new to the group, or nothing on failure.
std::optional<bool> enlist_threads(unsigned group) {
    const SignalsBlocked blocked;
    const std::lock_guard guard{process().lock()};
    Threads& threads = process().threads();
    bool has_memory = true;
    const bool is_listed = knows_every_thread() || for_each_thread_id([&](int id) {
                               if (threads.find(id) != nullptr || !runs_user_code(id)) return;
                               Thread* thread =
                                   threads.add(Mode::native, process().id(), process().actions());
                               if (thread != nullptr) threads.name(*thread, id);
                               has_memory = has_memory && thread != nullptr;
                           });
    threads.hold_all();
    bool any = false;
    bool needs_fence = false;
    for (Thread* thread : threads) {
        if (thread->mode == Mode::unused || thread->process_id != process().id() ||
            is_in_group(*thread, group)) {
            continue;
        }
        any = true;
        const bool had_record = thread->record != nullptr;
        join_group(*thread, group);
        thread->is_invited = thread != thread_data.thread;
        // It may be leaving translation unseen, and would then get no poke.
        if (!had_record && thread->is_invited && thread->mode != Mode::native) needs_fence = true;
    }
    if (needs_fence) fence_other_threads();
    return is_listed && has_memory ? std::optional{any} : std::nullopt;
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
    return true;
}

}  // namespace

void join_group(Thread& thread, unsigned group) {
    const GroupSet bit = GroupSet{1} << group;
    if (Record* record = thread.record) {
        record->groups |= bit;
        return;
    }
    Record& record = process().ledger()->claim(bit);
    record.process = thread.process_id;
    record.thread = thread.id;
    thread.published = thread.lanes;
    thread.record = &record;
}

// A thread that is still native may start another, so this goes on until a round finds nobody new.
Problem invite_all_threads(unsigned group) {
    for (;;) {
        const std::optional<bool> found_any = enlist_threads(group);
        if (!found_any) return Problem::unreachable_thread;
        if (!*found_any) return Problem::none;
        for (Thread* thread : process().threads()) {
            if (!wait_for_answer(*thread)) return Problem::unreachable_thread;
        }
    }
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
