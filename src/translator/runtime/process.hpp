// The translator's state for one address space.
#pragma once

#include <atomic>
#include <optional>

#include "translator/cache/code_cache.hpp"
#include "translator/cache/program_code.hpp"
#include "translator/emit/fragment_builder.hpp"
#include "translator/ledger/ledger.hpp"
#include "translator/platform/lock.hpp"
#include "translator/platform/text.hpp"
#include "translator/profile/profiler.hpp"
#include "translator/runtime/reuse.hpp"
#include "translator/runtime/settings.hpp"
#include "translator/runtime/stable.hpp"
#include "translator/runtime/threads.hpp"

namespace tallis::translator {

class Process {
public:
    // A launched process is translated from its first instruction to its last. Uses the heap.
    static Problem create(const Settings& settings, bool is_launched, Address cache_hint,
                          ProfileStore* store = nullptr);
    friend Process& process() { return *instance; }

    [[nodiscard]] bool is_launched() const { return is_launched_; }
    [[nodiscard]] int id() const { return id_; }
    [[nodiscard]] const Settings& settings() const { return settings_; }
    [[nodiscard]] const Plan& plan() const { return plan_; }
    CodeCache& cache() { return cache_; }
    ProgramCode& code() { return code_; }
    Reuse& reuse() { return reuse_; }
    Threads& threads() { return threads_; }
    ActionTable& actions() { return actions_; }
    Profiler* profiler() { return profiler_ ? &*profiler_ : nullptr; }

    // Guards the cache, the program's code areas and the list of threads. Native code must block
    // signals before it takes either lock.
    Lock& lock() { return unforked_->lock; }
    Lock& action_lock() { return unforked_->action_lock; }

    // These need the lock.
    void count_also(EventMask events, EventMask watched);
    void translate(Address pc, BlockKind kind);
    void forget_code(AddressRange range);
    void retire_fragment_at(CodeOffset site, std::uint64_t generation);
    void flush();
    [[nodiscard]] Address resume_routine() const { return cache_.address(resume_); }

    // Changes with each flush.
    [[nodiscard]] std::uint64_t generation() const { return generation_; }

    [[nodiscard]] bool has_forked() const { return !unforked_->is_set; }
    void continue_after_fork(Thread* survivor);

    [[nodiscard]] Ledger* ledger() const { return ledger_.load(std::memory_order_acquire); }
    void set_ledger(Ledger* ledger) { ledger_ = ledger; }

    models::Geometry geometry;  // set before any modelled event is planned
    Path launcher;
    Path program;       // what /proc/self/exe should name, when launched
    Path program_file;  // and what it should open
    std::optional<StableWorld> stable;
    std::atomic<std::uint32_t> frozen_by = 0;  // the thread that is about to end the others

private:
    // The kernel zeroes this in the child of any fork, seen or not.
    struct Unforked {
        Lock lock;
        Lock action_lock;
        bool is_set = true;
    };

    Process(const Settings& settings, bool is_launched, Address cache_hint, ProfileStore* store);

    [[nodiscard]] bool is_nearly_full();

    static inline Process* instance = nullptr;

    Settings settings_;
    bool is_launched_;
    int id_ = own_process_id();
    Mapping unforked_page_{page_size};
    Unforked* unforked_ = unforked_page_.data<Unforked>();
    std::atomic<Ledger*> ledger_ = nullptr;
    Plan plan_;
    Threads threads_;
    ActionTable actions_;
    ProgramCode code_;
    CodeCache cache_;
    Modules modules_{cache_};
    Reuse reuse_{cache_, modules_};
    CodeOffset resume_{};
    std::uint64_t generation_ = 0;
    std::atomic<bool> is_changing_cache_ = false;
    std::optional<Profiler> profiler_;
    std::optional<FragmentBuilder> builder_;
};

Process& process();

}  // namespace tallis::translator
