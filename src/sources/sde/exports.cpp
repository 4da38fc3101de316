// The registry, with the C functions that fill it: a program that links one has the other.
#include "sources/sde/exports.hpp"

#include <pthread.h>
#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <thread>

#include "sources/sde/private_calls.hpp"
#include "translator/library_call.hpp"

namespace tallis::sources::sde {
namespace {

template <typename Work>
tallis_status with_registry(Work work) noexcept {
    const int saved = errno;
    tallis_status status = TALLIS_NO_MEMORY;
    try {
        const std::lock_guard guard{registry().lock};
        status = work(registry());
    } catch (const std::bad_alloc&) {
    }
    errno = saved;
    return status;
}

void publish(tallis_export& event, const tallis_export_spec& spec,
             std::optional<tallis_combination> combination) {
    static auto& units = *new std::set<std::string>;
    event.wait_for_users();
    event.description = spec.description != nullptr ? spec.description : "";
    event.unit = *units.emplace(spec.unit != nullptr ? spec.unit : "").first;
    event.flags = spec.flags;
    event.read = spec.read;
    event.write = spec.write;
    event.data = spec.data;
    event.combination = combination;
    event.members.clear();
    event.held = 0;
    ++event.generation;
}

bool contains(const tallis_export& group, const tallis_export& event) {
    return &group == &event || std::ranges::any_of(group.members, [&](const tallis_export* member) {
        return contains(*member, event);
    });
}

// Apart from the loop, whose variables a compiler would fear for across getcontext.
void call_handler(Watch& watch, std::uint64_t times, void* address) {
    ucontext_t context{};
    getcontext(&context);
    for (std::uint64_t call = 0; call < times; ++call) watch.callback(address, &context);
}

[[gnu::noinline]] void call_handlers(tallis_export& event, std::uint64_t amount, void* address) {
    const tallis_export::Use use{event};
    const int saved = errno;
    for (Watch* watch : event.watches) {
        if (watch == nullptr || !watch->is_running) continue;
        const std::uint64_t before = watch->progress.fetch_add(amount);
        const std::uint64_t due = (before + amount) / watch->period - before / watch->period;
        if (due != 0) call_handler(*watch, due, address);
    }
    errno = saved;
}

}  // namespace

Registry& registry() {
    static Registry& only = *[] {
        const auto unlock = [] { registry().lock.unlock(); };
        pthread_atfork([] { registry().lock.lock(); }, unlock, unlock);
        return new Registry;
    }();
    return only;
}

bool is_well_named(std::string_view name) {
    const std::size_t colons = name.find("::");
    return colons != 0 && colons != std::string_view::npos && colons + 2 < name.size() &&
           name.size() < core::longest_event_name - 6 && name == core::trimmed(name) &&
           name.find_first_of(",\r\n") == std::string_view::npos;
}

}  // namespace tallis::sources::sde

using namespace tallis::sources::sde;  // NOLINT(google-build-using-namespace): C names are global

void tallis_export::wait_for_users() const {
    while (users != 0) std::this_thread::yield();
}

TALLIS_GATE tallis_status tallis_export_event(const tallis_export_spec* spec,
                                              tallis_export** event) {
    if (spec == nullptr || spec->name == nullptr || !is_well_named(spec->name))
        return TALLIS_INVALID;
    return with_registry([=](Registry& all) {
        tallis_export& found = all.events[spec->name];
        if (found.is_exported()) return TALLIS_CONFLICT;
        publish(found, *spec, std::nullopt);
        if (event != nullptr) *event = &found;
        return TALLIS_OK;
    });
}

TALLIS_GATE tallis_status tallis_export_member(const char* group_name,
                                               tallis_combination combination,
                                               tallis_export* member, tallis_export** group) {
    if (group_name == nullptr || !is_well_named(group_name) || member == nullptr ||
        static_cast<unsigned>(combination) > TALLIS_COMBINE_MIN)
        return TALLIS_INVALID;
    return with_registry([=](Registry& all) {
        tallis_export& found = all.events[group_name];
        if (!member->is_exported() || (member->flags & TALLIS_EXPORT_OBJECT) != 0 ||
            contains(*member, found))
            return TALLIS_INVALID;
        if (!found.is_exported())
            publish(found, {.unit = member->unit.data(), .flags = member->flags}, combination);
        if (found.combination != combination ||
            ((found.flags ^ member->flags) & TALLIS_EXPORT_REAL) != 0)
            return TALLIS_CONFLICT;
        if (std::ranges::count(found.members, member) == 0) found.members.push_back(member);
        if (group != nullptr) *group = &found;
        return TALLIS_OK;
    });
}

TALLIS_GATE tallis_status tallis_export_describe(tallis_export* event, const char* description) {
    if (event == nullptr || description == nullptr) return TALLIS_INVALID;
    return with_registry([=](Registry& /*all*/) {
        event->description = description;
        return TALLIS_OK;
    });
}

TALLIS_GATE void tallis_withdraw(tallis_export* event) {
    if (event == nullptr) return;
    with_registry([=](Registry& /*all*/) {
        if (event->is_exported()) ++event->generation;
        event->members.clear();
        return TALLIS_OK;
    });
    event->wait_for_users();
}

void tallis_private_export_add(tallis_export* event, int64_t amount, void* address) {
    event->held.fetch_add(amount, std::memory_order_relaxed);
    if (event->watch_count.load(std::memory_order_relaxed) != 0 && amount > 0)
        call_handlers(*event, static_cast<std::uint64_t>(amount), address);
}

TALLIS_GATE void tallis_export_add(tallis_export* event, int64_t amount) {
    if (event != nullptr) tallis_private_export_add(event, amount, __builtin_return_address(0));
}

TALLIS_GATE void tallis_export_set(tallis_export* event, int64_t value) {
    if (event != nullptr) event->held.store(value, std::memory_order_relaxed);
}
