// The threads, CPUs and cgroups that a target stands for.
#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "core/descendants.hpp"
#include "core/source.hpp"
#include "sources/perf/kernel.hpp"

namespace tallis::sources::perf {

// These throw Error.
std::vector<int> online_cpus();
// That all it names exists.
void require_present(const core::Attachment& attachment);

// Whether its events pass to the threads and processes that start later.
bool inherits(const core::Target& target);

// Where an event of a whole package counts, given the CPUs that stand for the packages. A target of
// CPUs gets only those among them, so that the sum over all CPUs has each package once.
std::vector<Place> machine_places(const std::vector<int>& cpus, const core::Target& target);

// As they are at this moment.
class Places {
public:
    // Quicker after an earlier look at the same target. Throws Error.
    explicit Places(const core::Target& target, const Places* earlier = nullptr);

    [[nodiscard]] const std::vector<Place>& all() const { return places_; }
    [[nodiscard]] bool includes(const Places& other) const;

private:
    core::Descriptor cgroup_;
    std::optional<core::Descendants> descendants_;
    std::vector<Place> places_;
};

}  // namespace tallis::sources::perf
