// The context switches of other threads, for a user to whom perf does not show them. /proc has
// those of live threads only, so perf's side-band records tell when its sum stops being the whole.
#pragma once

#include <optional>
#include <vector>

#include "core/source.hpp"
#include "core/threads.hpp"
#include "sources/perf/kernel.hpp"

namespace tallis::sources {

class AttachedSwitches {
public:
    // For a target of threads or processes. These two throw Error.
    static std::optional<core::Refusal> check(const core::Target& target);
    explicit AttachedSwitches(const core::Target& target);

    // Returns why the sum is incomplete, or null.
    const core::Reason* add_to(std::uint64_t& switches) const noexcept;

private:
    struct Watched {
        std::string status_path;
        core::Descriptor event;  // only for a thread that is counted alone
        perf::Mapping ring;
    };

    std::vector<Watched> threads_;
    const core::Reason* missed_ = nullptr;
    core::ForkGeneration generation_ = core::fork_generation();
};

}  // namespace tallis::sources
