#include "translator/job.hpp"

#include <cstring>

#include "translator/ledger/ledger.hpp"
#include "translator/loader/launch.hpp"
#include "translator/platform/shared_memory.hpp"
#include "translator/platform/signal_mask.hpp"
#include "translator/profile/reader.hpp"
#include "translator/runtime/reuse.hpp"
#include "translator/runtime/stable.hpp"
#include "translator/signals/poke.hpp"

namespace tallis::translator {
namespace {

constexpr GroupSet only_group = 1;

}  // namespace

Job::Job(const JobOptions& options) : problem_{check_machine()} {
    if (problem_ != Problem::none) return;
    if (options.stable && !can_pretend_level(options.cpu_level)) {
        problem_ = Problem::unsupported_cpu_level;
    } else if (!can_execute(find_launcher().c_str())) {
        problem_ = Problem::no_launcher;
    } else {
        ledger_ = Ledger::create(options, settings_from_environment().value_or(Settings{}));
        if (ledger_ == nullptr || !ledger_->open_group(options.events)) {
            problem_ = Problem::no_shared_memory;
        } else if (options.profile != ProfileKind::none) {
            store_ = ProfileStore::create(options.events, options.profile);
            if (store_ == nullptr) problem_ = Problem::no_shared_memory;
            if (store_ != nullptr) ledger_->terms().profile_store = store_->identifier();
        } else {
            snapshots_ = create_snapshot_store(ledger_->terms().snapshots);
        }
    }
}

Job::~Job() {
    if (store_ != nullptr) store_->detach();
    if (snapshots_ != nullptr) detach_shared(snapshots_);
    if (ledger_ == nullptr) return;
    // What outlives the job runs natively from its next exec.
    ledger_->close_group(0);
    ledger_->detach();
}

int Job::execute(const char* path, char* const* arguments, char* const* environment) const {
    Record& record = ledger_->claim(only_group);
    record.process = record.thread = own_process_id();
    record.random_state = ledger_->options().seed;
    record.blocks_poke = (change_signal_mask(SIG_BLOCK, 0) & signal_bit(poke_signal)) != 0;
    Mapping scratch;
    Launch launch{{AT_FDCWD, path, address_of(arguments), address_of(environment), 0}, scratch};
    long result = launch.prepare(*ledger_, record, find_launcher());
    if (result == 0) result = launch.execute(record, kernel);
    record.thread = 0;
    record.state = Record::State::finished;
    return static_cast<int>(-result);
}

void Job::count_also(EventMask events) {
    ledger_->add_events(events);
}

JobCounts Job::read() const {
    JobCounts job;
    for (const Record& record : ledger_->records()) {
        // In a suspended job, each running thread would cost the same wait.
        Problem problem = job.problem == Problem::still_running && !ledger_->options().per_thread
                              ? job.problem
                              : ledger_->refresh(record);
        if (problem == Problem::none && record.problem_count != 0) problem = record.problem;
        ThreadCounts thread{record.process,
                            record.thread,
                            {record.name.data(), strnlen(record.name.data(), record.name.size())},
                            {},
                            problem};
        for (const Event event : ledger_->events()) {
            thread.counts[event] = record.counts[event];
            job.totals[event] += thread.counts[event];
        }
        if (job.problem == Problem::none && problem != Problem::none) {
            job.problem = problem;
            job.subject = thread.name;
        }
        if (ledger_->options().per_thread && thread.thread != 0) job.threads.push_back(thread);
    }
    if (job.problem == Problem::none && store_ != nullptr && store_->has_overflowed())
        job.problem = Problem::profile_full;
    return job;
}

core::Profile Job::profile(std::span<const Event> columns) const {
    return read_profile(*store_, columns, ledger_->records().size(), read().totals);
}

}  // namespace tallis::translator
