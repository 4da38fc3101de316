// Exact counting of a region of this program. Every member must be called under a LibraryCall.
#pragma once

#include <forward_list>

#include "core/source.hpp"
#include "core/threads.hpp"
#include "sources/exact/vocabulary.hpp"
#include "translator/measurement.hpp"

namespace tallis::sources::exact {

class RegionSession final : public core::Session, core::FastReader {
public:
    RegionSession(std::span<const core::NativeEvent> events, Scope scope,
                  const models::Geometry& geometry);

    void prepare() override { require(measurement_.prepare()); }
    void start() override;
    void stop() noexcept override { measurement_.stop(); }
    void read(std::span<core::Sample> totals) noexcept override;
    void forget_misses() noexcept override { measurement_.forget_problems(); }
    void call_every(std::size_t event, std::uint64_t period,
                    const core::OverflowCallback& callback) override;
    core::FastReader* fast_reader() override { return this; }

private:
    bool read_fast(std::int64_t* values, const std::uint64_t* biases) noexcept override;
    [[gnu::noinline]] bool read_group(std::int64_t* values, const std::uint64_t* biases) noexcept;

    bool is_wide_;
    Selection selection_;
    translator::Measurement measurement_;
    translator::Counts counts_;  // kept here, since clearing it would cost as much as the read
    core::Reason missed_;
    core::ForkGeneration started_in_{};
    std::forward_list<core::OverflowCallback> callbacks_;
};

}  // namespace tallis::sources::exact
