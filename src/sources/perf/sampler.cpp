#include "sources/perf/sampler.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <chrono>
#include <system_error>

#include "core/text.hpp"
#include "sources/perf/places.hpp"

namespace tallis::sources::perf {
namespace {

// What kernel.perf_event_mlock_kb allows a user by default, for each CPU.
constexpr std::size_t ring_bytes = 512 * 1024;
constexpr std::chrono::milliseconds drain_period{100};

void follow_command(perf_event_attr& attributes) {
    attributes.size = sizeof attributes;
    attributes.sample_type = sample_fields;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.disabled = attributes.inherit = attributes.enable_on_exec = true;
    attributes.sample_id_all = attributes.use_clockid = true;
    attributes.clockid = CLOCK_MONOTONIC;
}

// The kernel's other events are rare, and each is worth a sample.
bool is_frequent(const Encoding& encoding, const Part& part) {
    return encoding.kind == Kind::core ||
           (part.type == PERF_TYPE_SOFTWARE && (part.configs[0] == PERF_COUNT_SW_CPU_CLOCK ||
                                                part.configs[0] == PERF_COUNT_SW_TASK_CLOCK));
}

std::uint64_t highest_frequency() {
    return core::parse_number(
               core::read_file("/proc/sys/kernel/perf_event_max_sample_rate").value_or(""))
        .value_or(UINT64_MAX);
}

}  // namespace

Sampler::Sampler(std::span<const EncodedEvent> events, const core::CommandOptions& options)
    : log_{events.size(), options.profile},
      samplers_(events.size()),
      stop_signal_{eventfd(0, EFD_CLOEXEC)} {
    if (!stop_signal_) explain_failure(errno, {}, {}, {}).raise();
    for (const EncodedEvent& event : events) encodings_.push_back(event.encoding);
    // The kernel maps a ring for an inherited event only if that stays on one CPU.
    for (const int cpu : online_cpus()) open_ring(cpu);
    for (std::size_t index = 0; index < events.size(); ++index)
        if (events[index].encoding.kind != Kind::machine)
            open_samplers(events[index], index, options);
    drainer_ = std::async(std::launch::async, [this] { drain_until_stopped(); });
}

void Sampler::open_ring(int cpu) {
    perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
    follow_command(attributes);
    attributes.exclude_kernel = attributes.exclude_hv = true;
    attributes.mmap = attributes.comm = attributes.comm_exec = attributes.task = true;
    Ring ring{.cpu = cpu, .owner = open_event(attributes, {.cpu = cpu})};
    if (!ring.owner) explain_failure(errno, attributes, {}, paranoia()).raise();
    for (std::size_t pages = ring_bytes / static_cast<std::size_t>(getpagesize());
         pages > 0 && ring.mapping.page() == nullptr; pages /= 2)
        ring.mapping = Mapping{ring.owner, pages};
    if (ring.mapping.page() == nullptr) {
        core::Refusal{Status::system,
                      "cannot map a ring for samples: " + std::generic_category().message(errno),
                      "raise kernel.perf_event_mlock_kb, or `ulimit -l`"}
            .raise();
    }
    rings_.push_back(std::move(ring));
}

void Sampler::open_samplers(const EncodedEvent& event, std::size_t index,
                            const core::CommandOptions& options) {
    for (const Part& part : event.encoding.parts) {
        perf_event_attr attributes = attributes_of(event.encoding, part, event.modes);
        follow_command(attributes);
        attributes.freq = is_frequent(event.encoding, part);
        attributes.sample_freq =
            attributes.freq ? std::min<std::uint64_t>(options.samples_a_second, highest_frequency())
                            : 1;
        if (options.profile == core::ProfileKind::calls) {
            attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
            attributes.exclude_callchain_kernel = true;
        }
        for (const Ring& ring : rings_) {
            if (!part.counts_on(ring.cpu)) continue;
            core::Descriptor sampler = open_event(attributes, {.cpu = ring.cpu});
            // Some counters cannot interrupt. Such an event has a total, and no profile.
            if (!sampler && samplers_[index].empty() && (errno == EOPNOTSUPP || errno == EINVAL))
                return;
            std::uint64_t identifier = 0;
            if (!sampler || ioctl(sampler.number(), PERF_EVENT_IOC_ID, &identifier) != 0 ||
                ioctl(sampler.number(), PERF_EVENT_IOC_SET_OUTPUT, ring.owner.number()) != 0)
                explain_failure(errno, attributes, {}, paranoia()).raise();
            log_.name_event(identifier, index, event.encoding.scale);
            samplers_[index].push_back(std::move(sampler));
        }
    }
}

void Sampler::drain_until_stopped() {
    std::vector<pollfd> awaited{{stop_signal_.number(), POLLIN, 0}};
    for (const Ring& ring : rings_) awaited.push_back({ring.owner.number(), POLLIN, 0});
    while (awaited[0].revents == 0) {
        poll(awaited.data(), awaited.size(), drain_period.count());
        const auto now = std::chrono::steady_clock::now().time_since_epoch();
        for (const Ring& ring : rings_) drain(ring);
        // A record gets its time a little before it is in its ring.
        log_.settle_before(static_cast<std::uint64_t>((now - drain_period).count()));
    }
}

void Sampler::drain(const Ring& ring) {
    perf_event_mmap_page& page = *ring.mapping.page();
    const std::span words{reinterpret_cast<const std::uint64_t*>(&page) + page.data_offset / 8,
                          page.data_size / 8};
    const std::uint64_t head = std::atomic_ref{page.data_head}.load(std::memory_order_acquire);
    for (std::uint64_t next = page.data_tail / 8; next < head / 8;) {
        SampleLog::Record record(std::bit_cast<perf_event_header>(words[next % words.size()]).size /
                                 8);
        for (std::uint64_t& word : record) word = words[next++ % words.size()];
        log_.add(std::move(record));
    }
    std::atomic_ref{page.data_tail}.store(head, std::memory_order_release);
}

void Sampler::stop() noexcept {
    if (!drainer_.valid()) return;
    for (const std::vector<core::Descriptor>& samplers : samplers_)
        for (const core::Descriptor& sampler : samplers) set_enabled(sampler, false);
    eventfd_write(stop_signal_.number(), 1);
    drainer_.wait();
}

// The periods of a PMU's samples fall short of its count when an interrupt is late, or the event
// takes turns. Each CPU's part is enabled while the command runs on any CPU, and running only while
// it runs on that one.
std::optional<double> Sampler::total_of(std::size_t event) const {
    const Encoding& encoding = encodings_[event];
    if (encoding.kind != Kind::core) return std::nullopt;
    double count = 0;
    double enabled = 0;
    double running = 0;
    for (const core::Descriptor& sampler : samplers_[event]) {
        std::array<std::uint64_t, 3> words{};
        if (!read_words(sampler, words)) return std::nullopt;
        count += static_cast<double>(words[0]) * encoding.scale;
        enabled = std::max(enabled, static_cast<double>(words[1]));
        running += static_cast<double>(words[2]);
    }
    const bool took_turns = !encoding.one_core_type && running > 0 && running < 0.98 * enabled;
    return took_turns ? count * enabled / running : count;
}

core::Profile Sampler::take_profile() {
    stop();
    drainer_.get();
    std::vector<std::optional<double>> totals(samplers_.size());
    for (std::size_t event = 0; event < totals.size(); ++event) totals[event] = total_of(event);
    return log_.finish(totals);
}

}  // namespace tallis::sources::perf
