#include "sources/registry.hpp"

#include "models/geometry_text.hpp"
#include "sources/appio/appio_source.hpp"
#include "sources/exact/exact_source.hpp"
#include "sources/exact/modelling.hpp"
#include "sources/perf/perf_source.hpp"
#include "sources/sde/sde_source.hpp"
#include "sources/system/system_source.hpp"
#include "sources/usage/usage_source.hpp"

namespace tallis::sources {

const core::Catalogue& catalogue() {
    // Never destroyed, since a program may count in its exit handlers.
    static const auto& built_in = *new core::Catalogue{{
        new ExactSource,
        new PerfSource,
        new UsageSource,
        new AppioSource,
        new SystemSource{system::io},
        new SystemSource{system::net},
        new SystemSource{system::stealtime},
        new SystemSource{system::rapl},
        new SystemSource{system::powercap},
        new SystemSource{system::coretemp},
        new SystemSource{system::infiniband},
        new SdeSource,
    }};
    return built_in;
}

std::string model_of(const core::EventSet& events) {
    for (const core::Result& result : events.results()) {
        if (!result.refusal && result.reading.origin == Origin::modelled)
            return models::to_text(exact::geometry_for(events.options().target));
    }
    return "";
}

}  // namespace tallis::sources
