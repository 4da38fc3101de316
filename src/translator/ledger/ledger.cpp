#include "translator/ledger/ledger.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <new>

#include "translator/ledger/thread_status.hpp"
#include "translator/platform/mapping.hpp"
#include "translator/platform/memory_map.hpp"
#include "translator/platform/shared_memory.hpp"
#include "translator/platform/text.hpp"
#include "translator/signals/poke.hpp"

namespace tallis::translator {
namespace {

constexpr long answer_milliseconds = 2000;
constexpr Ledger::Ticket awaits_threads_mark = 1;

std::uint32_t capacity_for(const JobOptions& options) {
    return options.per_thread ? 1U << 20U : 1U << 18U;
}

// A process number alone proves nothing: it may have been reused, or be of another namespace.
bool is_attached(int process, int thread, int identifier) {
    MemoryMap map{Text<64>{"/proc/", process, "/task/", thread, "/maps"}.c_str()};
    while (const std::optional<MappedArea> area = map.next()) {
        if (area->inode == to_word(identifier) && area->name.starts_with("/SYSV")) return true;
    }
    return false;
}

bool is_alive(const Record& record, int identifier) {
    return record.process == own_process_id() ||
           is_attached(record.process, record.thread, identifier);
}

bool exists(int process) {
    return kernel(SYS_kill, process, 0) != -ESRCH;
}

ThreadStatus status_of(const Record& record) {
    return read_thread_status(
        Text<64>{"/proc/", record.process, "/task/", record.thread, "/stat"}.c_str());
}

// By a signal. A tracer's stops are not meant, since most of them end at once.
bool is_stopped(const Record& record) {
    return status_of(record).state == 'T';
}

// One that is only claimed has no process yet.
bool may_run_again(const Record& record) {
    const Record::State state = record.state;
    return state == Record::State::claimed ||
           (state != Record::State::finished && exists(record.process));
}

void add_to(Ledger::Sum& sum, const Record& record, Problem gap, EventMask events) {
    if (gap != Problem::none) sum.gap = gap;
    if (record.problem_count != 0) sum.problem = record.problem;
    sum.problem_count += record.problem_count;
    for (const Event event : events) sum.counts[event] += record.counts[event];
}

void wait_for_launcher(const Record& record) {
    const Text<64> path{"/proc/", record.process, "/maps"};
    for (Patience patience{answer_milliseconds};
         record.state == Record::State::executing &&
         record.exec_problem == Problem::exec_not_followed && MemoryMap{path.c_str()}.next() &&
         !is_stopped(record) && patience.wait();) {
    }
}

// Whether the record is now as new as this call.
bool bring_up_to_date(const Record& record, int identifier) {
    const std::uint32_t before = record.publications;
    const auto has_answered = [&] {
        return record.state != Record::State::running || record.publications != before;
    };
    if (has_answered()) return true;
    if (is_alive(record, identifier) &&
        record.pokes.poke_if([&] { return !has_answered(); }, record.process, record.thread) == 0) {
        for (Patience patience{answer_milliseconds};
             !has_answered() && !is_stopped(record) && patience.wait();) {
        }
    }
    return has_answered();
}

}  // namespace

std::size_t Ledger::size_for(const JobOptions& options) {
    return sizeof(Shared) + capacity_for(options) * sizeof(Record);
}

Ledger* Ledger::view(const Terms& terms, void* shared) {
    if (shared == nullptr) return nullptr;
    Mapping own{sizeof(Ledger)};
    if (!own.is_mapped()) {
        detach_shared(shared);
        return nullptr;
    }
    return new (pointer_to(own.release().begin)) Ledger{terms, *static_cast<Shared*>(shared)};
}

void Ledger::add_events(EventMask events) {
    shared_.events[0] |= events.words()[0];
    shared_.events[1] |= events.words()[1];
}

Ledger* Ledger::create(const JobOptions& options, const Settings& settings) {
    const auto [identifier, memory] = create_shared(size_for(options));
    Ledger* ledger =
        view({.options = options, .settings = settings, .identifier = identifier}, memory);
    if (ledger == nullptr) return nullptr;
    new (memory) Shared{.geometry = options.geometry};
    ledger->add_events(options.events);
    return ledger;
}

Ledger* Ledger::attach(const Terms& terms) {
    return view(terms, attach_shared(terms.identifier));
}

void Ledger::detach() {
    detach_shared(&shared_);
    kernel(SYS_munmap, this, sizeof *this);
}

bool Ledger::is_reachable() const {
    return size_of_shared(terms_.identifier) == size_for(options());
}

void Ledger::hand_to(unsigned user) const {
    hand_shared_to(terms_.identifier, user);
    if (options().profile != ProfileKind::none) hand_shared_to(terms_.profile_store, user);
}

std::span<Record> Ledger::records() {
    return {pointer_to<Record>(address_of(&shared_ + 1)),
            std::min(shared_.used.load(), capacity_for(options()))};
}

// Several processes may come to close it at once.
void Ledger::close_group_of(int owner, unsigned group) {
    if (owner != 0 && shared_.owners[group].compare_exchange_strong(owner, 0)) close_group(group);
}

void Ledger::close_orphaned_groups() {
    for (unsigned group = 0; group < shared_.owners.size(); ++group) {
        const int owner = shared_.owners[group];
        if (owner != 0 && !is_attached(owner, owner, terms_.identifier))
            close_group_of(owner, group);
    }
}

std::optional<unsigned> Ledger::open_group(EventMask events) {
    if (shared_.open == ~GroupSet{0}) close_orphaned_groups();
    add_events(events);
    GroupSet open = shared_.open;
    unsigned group = 0;
    do {
        group = static_cast<unsigned>(std::countr_one(open));
        if (group == 64) return std::nullopt;
        for (Record& record : records()) record.groups &= ~(GroupSet{1} << group) | shared_.open;
    } while (!shared_.open.compare_exchange_strong(open, open | GroupSet{1} << group));
    shared_.owners[group] = own_process_id();
    return group;
}

bool Ledger::has_members(unsigned group) {
    return std::ranges::any_of(records(), [&](const Record& record) {
        return record.is_in(group) && record.state != Record::State::finished;
    });
}

Ledger::Ticket Ledger::park_group(unsigned group, bool awaits_threads) {
    const Ticket ticket = ++shared_.parkings << 1U | (awaits_threads ? awaits_threads_mark : 0);
    shared_.tickets[group] = ticket;
    return ticket;
}

bool Ledger::unpark_group(unsigned group, Ticket ticket) {
    return shared_.tickets[group].compare_exchange_strong(ticket, 0);
}

// The ticket is read first: if it still holds at the end, no period has added members meanwhile.
void Ledger::close_deserted_groups(bool (*awaits_threads)(unsigned group)) {
    for (unsigned group = 0; group < shared_.tickets.size(); ++group) {
        const Ticket ticket = shared_.tickets[group];
        if (ticket == 0) continue;
        const int owner = shared_.owners[group];
        if ((ticket & awaits_threads_mark) != 0 &&
            (owner != own_process_id() || awaits_threads(group)))
            continue;
        const bool is_deserted = std::ranges::none_of(records(), [&](const Record& record) {
            return record.is_in(group) && may_run_again(record);
        });
        if (is_deserted && unpark_group(group, ticket)) close_group_of(owner, group);
    }
}

Record& Ledger::claim(GroupSet groups) {
    if (!options().per_thread) {
        const GroupSet open = open_groups();
        // A look at a few keeps the share of finished ones small, however many there are.
        const std::span all = records();
        const std::size_t looks = all.size() == capacity_for(options()) ? all.size() : 64;
        for (std::size_t look = 0; look < std::min(looks, all.size()); ++look) {
            Record& record =
                all[(all.size() <= looks ? look : shared_.next_to_reuse++) % all.size()];
            auto expected = Record::State::finished;
            if (record.state == expected && (record.groups & open) == (groups & open) &&
                record.state.compare_exchange_strong(expected, Record::State::claimed)) {
                return record;
            }
        }
    }
    const std::uint32_t index = shared_.used++;
    const std::span all = records();
    Record& record = all[std::min<std::size_t>(index, all.size() - 1)];
    if (index >= all.size()) {
        --shared_.used;
        record.problem = Problem::too_many_threads;
        ++record.problem_count;
    }
    record.groups |= groups;
    return record;
}

Problem Ledger::refresh(const Record& record) const {
    wait_for_launcher(record);
    if (record.state == Record::State::executing) return record.exec_problem;
    if (bring_up_to_date(record, terms_.identifier)) return Problem::none;
    return is_alive(record, terms_.identifier) ? Problem::still_running : Problem::killed;
}

Ledger::Sum Ledger::sum(unsigned group, EventMask events) {
    Sum sum;
    for (const Record& record : records()) {
        if (record.is_in(group)) add_to(sum, record, refresh(record), events);
    }
    return sum;
}

Ledger::Sum Ledger::opening_sum(unsigned group, EventMask events) {
    Sum sum;
    for (Record& record : records()) {
        if (!record.is_in(group)) continue;
        Problem gap = refresh(record);
        // One whose memory map is hidden from us only looks killed.
        if ((gap == Problem::killed && status_of(record).is_ending()) ||
            (record.state == Record::State::executing && !exists(record.process))) {
            record.groups &= ~(GroupSet{1} << group);
            continue;
        }
        if (record.problem_count != 0 && record.process != own_process_id() &&
            may_run_again(record))
            gap = record.problem;
        add_to(sum, record, gap, events);
    }
    return sum;
}

}  // namespace tallis::translator
