// Hands a program's translations on to its later runs in the same job.
#pragma once

#include <sys/stat.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "translator/cache/modules.hpp"
#include "translator/cache/snapshot_store.hpp"

namespace tallis::translator {

// Null on failure, and then each process translates for itself. It lasts until detach_shared().
const SnapshotStore* create_snapshot_store(SnapshotStoreName& name);

// The store is mapped only within these calls, so the program cannot write to it.
class Reuse {
public:
    Reuse(CodeCache& cache, Modules& modules) : cache_{cache}, modules_{modules} {}

    // Before the cache is first cleared. The file only says which snapshot is worth trying.
    void look_up(const SnapshotStoreName& name, const struct stat& file, EventMask events);
    // After that, while it is empty. False if it must be cleared again.
    [[nodiscard]] bool load();
    // Before an exit or an exec. Needs the translator's lock.
    void save();
    void forgo_saving() { may_save_ = false; }

private:
    void transfer(Archive& archive);

    CodeCache& cache_;
    Modules& modules_;
    SnapshotStoreName name_;
    std::optional<SnapshotStore::Ticket> ticket_;
    Mapping store_;
    std::atomic<bool> may_save_ = true;
};

}  // namespace tallis::translator
