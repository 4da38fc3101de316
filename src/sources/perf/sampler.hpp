// Samples the command that the calling thread is about to start, with all that it starts.
#pragma once

#include <future>
#include <span>
#include <vector>

#include "core/source.hpp"
#include "sources/perf/kernel.hpp"
#include "sources/perf/plan.hpp"
#include "sources/perf/sample_log.hpp"

namespace tallis::sources::perf {

// Its events are apart from those that count, so that throttling cannot harm a total.
class Sampler {
public:
    // Throws Error.
    Sampler(std::span<const EncodedEvent> events, const core::CommandOptions& options);
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;
    ~Sampler() { stop(); }

    void stop() noexcept;
    core::Profile take_profile();

private:
    struct Ring {
        int cpu = 0;
        core::Descriptor owner;
        Mapping mapping;
    };

    void open_ring(int cpu);
    void open_samplers(const EncodedEvent& event, std::size_t index,
                       const core::CommandOptions& options);
    void drain_until_stopped();
    void drain(const Ring& ring);
    [[nodiscard]] std::optional<double> total_of(std::size_t event) const;

    SampleLog log_;
    std::vector<Ring> rings_;
    std::vector<std::vector<core::Descriptor>> samplers_;  // of each event
    std::vector<Encoding> encodings_;
    core::Descriptor stop_signal_;
    std::future<void> drainer_;
};

}  // namespace tallis::sources::perf
