#include "sources/registry.hpp"

#include "sources/exact/exact_source.hpp"
#include "sources/perf/perf_source.hpp"
#include "sources/usage/usage_source.hpp"

namespace tallis::sources {

const core::Catalogue& catalogue() {
    // Never destroyed, since a program may count in its exit handlers.
    static const auto& built_in = *new core::Catalogue{{
        new ExactSource,
        new PerfSource,
        new UsageSource,
    }};
    return built_in;
}

}  // namespace tallis::sources
