#include "translator/system/memory_locking.hpp"

#include <sys/mman.h>

#include <cerrno>

#include "translator/platform/memory_map.hpp"
#include "translator/runtime/process.hpp"

namespace tallis::translator {
namespace {

bool is_shared_with_job(const MappedArea& area) {
    const Profiler* profiler = process().profiler();
    Ledger* ledger = process().ledger();
    return (ledger != nullptr && area.range.contains(address_of(ledger->records().data()))) ||
           (profiler != nullptr && area.range.contains(address_of(&profiler->store())));
}

// The kernel may have merged the area with reserves of ours. Returns false if the limit is reached.
bool lock_area(AddressRange range, int flags) {
    for (const AddressRange reserve : reserves()) {
        if (!reserve.overlaps(range)) continue;
        return (range.begin >= reserve.begin || lock_area({range.begin, reserve.begin}, flags)) &&
               (reserve.end >= range.end || lock_area({reserve.end, range.end}, flags));
    }
    // Unlike mlockall, mlock2 also fails on pages that cannot be filled, so those are asked for
    // last.
    const long result = kernel(SYS_mlock2, range.begin, range.size(), MLOCK_ONFAULT);
    if (result == 0 && flags == 0) kernel(SYS_mlock2, range.begin, range.size(), 0);
    return result != -ENOMEM && result != -EPERM;
}

}  // namespace

long lock_program_memory(const SystemCall& call) {
    const std::uint64_t flags = call.arguments[0];
    process().reuse().forgo_saving();  // mapping the store could fill it
    MemoryMap map;
    if ((flags & MCL_CURRENT) == 0 || flags > (MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) ||
        !map.is_open()) {
        return kernel(call);
    }
    if (const long error = kernel(SYS_mlockall, MCL_FUTURE | (flags & MCL_ONFAULT))) return error;
    if ((flags & MCL_FUTURE) == 0) kernel(SYS_munlockall);
    while (const std::optional<MappedArea> area = map.next()) {
        if (is_shared_with_job(*area) || area->name.starts_with("[v")) continue;
        if (!lock_area(area->range, (flags & MCL_ONFAULT) != 0 ? MLOCK_ONFAULT : 0)) {
            kernel(SYS_munlockall);
            return -ENOMEM;
        }
    }
    return 0;
}

}  // namespace tallis::translator
