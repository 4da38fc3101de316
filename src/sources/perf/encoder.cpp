#include "sources/perf/encoder.hpp"

#include "sources/perf/named_events.hpp"

namespace tallis::sources::perf {

Encoding Encoder::encode(const core::EventCode& code) const {
    const Part plain{code.kind, {code.config}};
    if (code.kind == PERF_TYPE_SOFTWARE)
        return {
            .kind = Kind::software, .parts{plain}, .in_kernel = is_scheduler_event(code.config)};
    const std::vector<const Pmu*> cores = pmus_.cores();
    if (cores.size() < 2) return {.parts{plain}};
    Encoding encoding;
    for (const Pmu* pmu : cores) {
        Part& part = encoding.parts.emplace_back(plain);
        part.cpus = pmu->cpus;
        if (code.kind == PERF_TYPE_RAW)
            part.type = pmu->type;
        else
            part.configs[0] |= std::uint64_t{pmu->type} << PERF_PMU_TYPE_SHIFT;
    }
    return encoding;
}

const Encoder& encoder() {
    // Never destroyed, since a program may count in its exit handlers.
    static const auto& running = *new Encoder{"/sys"};
    return running;
}

}  // namespace tallis::sources::perf
