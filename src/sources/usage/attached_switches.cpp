#include "sources/usage/attached_switches.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <ctime>

#include "core/text.hpp"
#include "sources/perf/places.hpp"

namespace tallis::sources {
namespace {

constexpr core::Reason changed{
    "a thread or process began or ended, and /proc keeps the switches of live threads only",
    "start the program under `tallis stat`, or set kernel.perf_event_paranoid to 1"};
constexpr core::Reason unwatched{
    "not every thread could be watched and read in /proc",
    "raise `ulimit -l` and `ulimit -n`, or set kernel.perf_event_paranoid to 1"};

// An event that counts nothing. With `task`, it records each fork, clone and exit of its thread.
perf_event_attr watch_attributes(const core::Target& target) {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.exclude_kernel = attributes.exclude_hv = true;
    attributes.task = perf::inherits(target);
    return attributes;
}

// Not read_file, because a read must not allocate.
bool add_from_status(const std::string& path, std::uint64_t& switches) {
    std::array<char, 8192> buffer;
    const std::string_view text = core::read_start(core::open_to_read(path.c_str()), buffer);
    if (text.empty() || text.size() == buffer.size()) return false;
    int found = 0;
    for (std::string_view rest = text; !rest.empty();) {
        std::string_view line = core::take_until(rest, '\n');
        const std::string_view key = core::take_until(line, ':');
        if (key != "voluntary_ctxt_switches" && key != "nonvoluntary_ctxt_switches") continue;
        const auto count = core::parse_number(core::trimmed(line));
        if (!count) return false;
        switches += *count;
        ++found;
    }
    return found == 2;
}

bool has_hung_up(const core::Descriptor& event) {
    pollfd state{event.number(), 0, 0};
    timespec no_wait{};
    return syscall(SYS_ppoll, &state, 1, &no_wait, nullptr, 0) != 0;
}

}  // namespace

std::optional<core::Refusal> AttachedSwitches::check(const core::Target& target) {
    const perf::Places places{target};
    const perf_event_attr attributes = watch_attributes(target);
    const perf::Place place = places.all().front();
    if (perf::open_event(attributes, place) || errno == ESRCH) return std::nullopt;
    return perf::explain_failure(errno, attributes, place, perf::paranoia());
}

AttachedSwitches::AttachedSwitches(const core::Target& target) {
    const perf::Places places{target};
    const perf_event_attr attributes = watch_attributes(target);
    for (const perf::Place place : places.all()) {
        core::Descriptor event = perf::open_event(attributes, place);
        if (!event && errno == ESRCH) continue;
        perf::Mapping ring = event ? perf::Mapping{event, 1} : perf::Mapping{};
        if (ring.page() == nullptr) {
            threads_.clear();
            missed_ = &unwatched;
            return;
        }
        const std::string id = std::to_string(place.thread);
        // The ring keeps its event alive, so a process of many threads takes no descriptors.
        threads_.push_back({("/proc/" + id).append("/task/").append(id).append("/status"),
                            attributes.task ? core::Descriptor{} : std::move(event),
                            std::move(ring)});
    }
    // A thread may have begun before the one that made it was watched.
    if (threads_.empty() || !places.includes(perf::Places{target})) missed_ = &changed;
}

const core::Reason* AttachedSwitches::add_to(std::uint64_t& switches) const noexcept {
    // A forked child does not inherit the rings.
    if (generation_ != core::fork_generation()) return &unwatched;
    const core::Reason* missed = missed_;
    for (const Watched& thread : threads_) {
        if (!add_from_status(thread.status_path, switches)) missed = &unwatched;
        // Only now, since an id that has ended may have passed to another thread.
        if (thread.event ? has_hung_up(thread.event) : thread.ring.page()->data_head != 0)
            return &changed;
    }
    return missed;
}

}  // namespace tallis::sources
