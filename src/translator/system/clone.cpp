#include "translator/system/clone.hpp"

#include <linux/sched.h>

#include <cerrno>
#include <cstring>
#include <mutex>

#include "translator/platform/program_memory.hpp"
#include "translator/runtime/dispatcher.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"
#include "translator/signals/delivery.hpp"
#include "translator/system/system_calls.hpp"

namespace tallis::translator {
namespace {

// Any of the four calls, with the child's stack taken out so that we can give it our own.
class Request {
public:
    explicit Request(const SystemCall& call) : call_{call} {
        if (call.number == SYS_fork) call_ = {SYS_clone, {SIGCHLD}};
        if (call.number == SYS_vfork) call_ = {SYS_clone, {CLONE_VM | CLONE_VFORK | SIGCHLD}};
        if (call_.number == SYS_clone) {
            flags_ = static_cast<std::uint32_t>(call_.arguments[0]);
            stack_ = call_.arguments[1];
            return;
        }
        const Address at{call.arguments[0]};
        const std::size_t size = call.arguments[1];
        if (size < CLONE_ARGS_SIZE_VER0 || size > page_size) {
            error_ = size > page_size ? -E2BIG : -EINVAL;
        } else if (!is_readable(at, size)) {
            error_ = -EFAULT;
        } else {
            std::memcpy(&extended_, pointer_to(at), size);
            const clone_args& fields = extended_.known;
            flags_ = fields.flags;
            stack_ = fields.stack + fields.stack_size;
            if ((fields.stack == 0) != (fields.stack_size == 0)) error_ = -EINVAL;
        }
    }

    [[nodiscard]] long error() const { return error_; }
    [[nodiscard]] bool has(std::uint64_t flag) const { return (flags_ & flag) != 0; }

    void apply_to(Context& child) const {
        if (stack_ != 0) child[Register::rsp] = stack_;
    }

    // With an empty range, the child keeps the stack pointer that it has.
    const SystemCall& with_stack(AddressRange stack) {
        if (call_.number == SYS_clone) {
            call_.arguments[1] = value_of(stack.end);
        } else {
            extended_.known.stack = value_of(stack.begin);
            extended_.known.stack_size = stack.size();
            call_.arguments[0] = to_word(&extended_);
        }
        return call_;
    }

private:
    SystemCall call_;
    struct {
        clone_args known;
        std::array<std::uint8_t, page_size> newer;
    } extended_;
    std::uint64_t flags_ = 0;
    std::uint64_t stack_ = 0;
    long error_ = 0;
};

Record* claim_record_for_child(const Thread& parent) {
    const Record* record = parent.record;
    if (record == nullptr) return nullptr;
    Ledger& ledger = *process().ledger();
    const GroupSet groups = record->groups & ledger.open_groups();
    if (groups == 0) return nullptr;
    Record& claimed = ledger.claim(groups);
    claimed.name = record->name;
    return &claimed;
}

// The kernel has set FS for the program, if it was asked to.
void take_new_fs(Thread& thread, Address fs_of_runtime) {
    if (fs_base() != fs_of_runtime) thread.context.fs = fs_base();
    set_fs_base(thread.own_fs);
}

void start_child(void* data) {
    Thread& child = *static_cast<Thread*>(data);
    take_new_fs(child, child.parent_fs);
    child.process_id = own_process_id();
    {
        const std::lock_guard guard{process().lock()};
        process().threads().name(child, own_thread_id());
    }
    // An alternate stack that a vfork child inherits is our parent's, not the program's.
    kernel(SYS_sigaltstack, &child.program_stack.setting(), nullptr);
    if (child.adopts_actions) child.actions->adopt();
    begin_translating(child);
}

long share_memory(Thread& parent, Request& request, SignalSet mask) {
    std::unique_lock guard{process().lock()};
    Thread* child = process().threads().add(Mode::translated, parent.process_id, *parent.actions);
    if (child == nullptr) return -ENOMEM;
    child->record = claim_record_for_child(parent);
    const std::uint64_t serial = child->serial;
    guard.unlock();

    child->context = parent.context;
    complete_system_call(child->context, 0);
    request.apply_to(child->context);
    child->parent_fs = parent.own_fs;
    child->starting_mask = program_mask(parent, mask);
    child->adopts_actions = request.has(CLONE_CLEAR_SIGHAND);
    if (!request.has(CLONE_SIGHAND)) child->actions = &child->own_actions.emplace(*parent.actions);
    if (request.has(CLONE_VFORK)) child->program_stack = parent.program_stack;

    const Address top = child->stack_top();
    const long result =
        tallis_clone(request.with_stack({top - Thread::stack_size, top}), start_child, child);
    if (failed(result) || request.has(CLONE_VFORK)) {
        // A child that was killed in the cache must not keep a thread with the lock waiting.
        if (child->serial == serial) child->in_cache = 0;
        guard.lock();
        if (child->serial == serial && child->mode != Mode::unused) {
            if (failed(result)) finish_record(*child);
            release(*child);
        }
    }
    return result;
}

long copy_memory(Thread& thread, Request& request) {
    Record* record = claim_record_for_child(thread);
    std::optional<StableWorld>& stable = process().stable;
    const std::uint64_t child_seed = stable ? stable->next_random() : 0;
    std::unique_lock guard{process().lock()};
    const long result = tallis_program_call(request.with_stack({}));
    if (result != 0) {
        if (failed(result) && record != nullptr) record->state = Record::State::finished;
        return result;
    }
    take_new_fs(thread, thread.own_fs);
    request.apply_to(thread.context);
    if (thread.actions != &process().actions()) process().actions() = *thread.actions;
    thread.actions = &process().actions();
    process().continue_after_fork(&thread);
    thread.record = record;
    if (const Plan& plan = process().plan(); plan.has_lane(Event::ticks))
        thread.lanes[plan.lane_of(Event::ticks)] = 0;  // the parent has that fraction of a cycle
    thread.published = thread.lanes;
    thread.attention |= attention::changes;  // a profile has a sheet for each record
    thread.blocked_signal.reset();
    thread.asked_for_debugger = false;
    process().threads().name(thread, own_thread_id());
    if (request.has(CLONE_CLEAR_SIGHAND)) thread.actions->adopt();
    if (record != nullptr) thread.actions->catch_fatal_signals();
    if (stable) stable->seed(child_seed);
    return 0;
}

}  // namespace

long clone_thread(Thread& parent, const SystemCall& call) {
    Request request{call};
    if (request.error() != 0) return request.error();
    const SignalsBlocked blocked;
    if (parent.has_signal()) return call_abandoned;
    return request.has(CLONE_VM) ? share_memory(parent, request, blocked.before())
                                 : copy_memory(parent, request);
}

}  // namespace tallis::translator
