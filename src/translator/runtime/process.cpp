#include "translator/runtime/process.hpp"

#include <algorithm>
#include <memory>

namespace tallis::translator {
namespace {

// Tells the child of a fork by another thread that the cache is half changed.
class Changing {
public:
    explicit Changing(std::atomic<bool>& flag) : flag_{flag}, before_{flag.load()} {
        flag_.store(true, std::memory_order_release);
    }
    Changing(const Changing&) = delete;
    Changing& operator=(const Changing&) = delete;
    ~Changing() { flag_.store(before_, std::memory_order_release); }

private:
    std::atomic<bool>& flag_;
    bool before_;
};

}  // namespace

Process::Process(const Settings& settings, bool is_launched, Address cache_hint,
                 ProfileStore* store)
    : settings_{settings},
      is_launched_{is_launched},
      plan_{settings.scheme, store != nullptr ? store->depth() : ProfileKind::none},
      actions_{is_launched},
      code_{is_launched},
      cache_{plan_, settings.cache_capacity, cache_hint} {
    if (store == nullptr) return;
    code_.areas().note_origins_in(
        profiler_.emplace(*store, plan_, cache_.stretches().capacity()).origins());
}

Problem Process::create(const Settings& settings, bool is_launched, Address cache_hint,
                        ProfileStore* store) {
    // Static, so that leak checkers find what Xbyak has allocated.
    alignas(Process) static std::array<std::byte, sizeof(Process)> memory;
    auto* created = new (memory.data()) Process{settings, is_launched, cache_hint, store};
    if (!created->cache_.is_mapped() || !created->threads_.is_mapped() ||
        !created->code_.is_mapped() || !created->modules_.is_mapped() ||
        !created->unforked_page_.is_mapped() ||
        (store != nullptr && !created->profiler_->is_mapped())) {
        std::destroy_at(created);
        const Problem problem = check_machine();
        return problem == Problem::none ? Problem::out_of_memory : problem;
    }

    std::construct_at(created->unforked_);
    kernel(SYS_madvise, created->unforked_, page_size, MADV_WIPEONFORK);
    created->builder_.emplace(created->cache_, created->code_, created->modules_,
                              created->profiler());
    __atomic_store_n(&instance, created, __ATOMIC_RELEASE);
    before_dying = [] {
        for (Thread* thread : process().threads())
            note_problem(*thread, Problem::translator_failed);
    };
    return Problem::none;
}

void Process::flush() {
    const Changing changing{is_changing_cache_};
    threads_.hold_all();
    ++generation_;
    modules_.stop();
    code_.clear();
    cache_.clear();
    if (profiler_) profiler_->clear();
    resume_ = builder_->begin_generation();
}

void Process::count_also(EventMask events, EventMask watched) {
    if (generation_ != 0 && plan_.has(events) && plan_.watched() == watched) return;
    threads_.hold_all();
    plan_.add(events);
    plan_.watch(watched);
    flush();
}

bool Process::is_nearly_full() {
    return cache_.is_nearly_full() || code_.areas().is_nearly_full() ||
           (profiler_ && profiler_->is_nearly_full());
}

void Process::translate(Address pc, BlockKind kind) {
    const Changing changing{is_changing_cache_};
    if (modules_.is_recording()) modules_.enter(code_.areas().find(pc).value_or(CodeArea{}));
    const Block* block = cache_.blocks().find(pc, kind);
    if (block != nullptr && block->code() != CodeOffset{}) return;
    if (is_nearly_full()) flush();
    builder_->translate(pc, kind);
}

void Process::forget_code(AddressRange range) {
    const Changing changing{is_changing_cache_};
    if (!code_.areas().forget(range)) return;
    code_.sequences().forget(range);
    modules_.forget(range);
    bool holding = false;
    for (Fragment* fragment : cache_.live_fragments()) {
        if (!fragment->source().overlaps(range)) continue;
        if (is_nearly_full()) {
            flush();
            return;
        }
        if (!std::exchange(holding, true)) threads_.hold_all();
        builder_->retire(*fragment);
    }
}

void Process::retire_fragment_at(CodeOffset site, std::uint64_t generation) {
    if (generation != generation_) return;
    const Changing changing{is_changing_cache_};
    builder_->retire(cache_.fragment_at(site));
}

void Process::continue_after_fork(Thread* survivor) {
    unforked_->is_set = true;
    id_ = own_process_id();
    frozen_by = 0;
    for (Thread* thread : threads_) {
        thread->record = nullptr;  // those are the parent's
        if (thread != survivor) release(*thread);
    }
    if (survivor != nullptr) {
        survivor->process_id = id_;
        threads_.name(*survivor, own_thread_id());
    }
    if (is_changing_cache_.exchange(false)) flush();
}

}  // namespace tallis::translator
