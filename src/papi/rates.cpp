// The calls that give a rate over the time since their last call in the same thread.
#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "papi/events.hpp"

namespace tallis::papi {
namespace {

struct Interval {
    std::array<std::int64_t, 3> counts{};
    long long real_ns = 0;
    long long cpu_ns = 0;

    void report_times(float* real_seconds, float* cpu_seconds) const {
        *real_seconds = static_cast<float>(real_ns) * 1e-9F;
        *cpu_seconds = static_cast<float>(cpu_ns) * 1e-9F;
    }
};

struct Meter {
    std::vector<int> codes;
    CoreSet set;
    long long real_ns = 0;
    long long cpu_ns = 0;
};

thread_local std::optional<Meter> meter;

float ratio(long long above, long long below) {
    return below != 0 ? static_cast<float>(above) / static_cast<float>(below) : 0;
}

void start_meter(std::vector<int> codes) {
    initialize_if_needed();
    meter.reset();
    Meter fresh{std::move(codes)};
    const CoreSet& set = fresh.set;
    for (const int code : fresh.codes) set.check(add_to(set, event_with_code(code)));
    set.check(tallis_start(set.get()));
    require(tallis_chosen_method(set.get()) != TALLIS_METHOD_EXACT ||
                tallis_is_modelling(set.get()) != 0,
            PAPI_ENOEVNT,
            "translation slows the program, so a rate taken under it is not the program's own, and "
            "this call cannot say so. Fix: set TALLIS_MODEL=1 to accept that, or count with an "
            "event set.");
    fresh.real_ns = PAPI_get_real_nsec();
    fresh.cpu_ns = PAPI_get_virt_nsec();
    meter = std::move(fresh);
}

// All zero when it starts, which it also does if the last call was for other events.
Interval next_interval(std::initializer_list<int> codes) {
    Interval interval;
    if (!meter ||
        !std::equal(codes.begin(), codes.end(), meter->codes.begin(), meter->codes.end())) {
        start_meter(codes);
        return interval;
    }
    const CoreSet& set = meter->set;
    set.check(tallis_accumulate(set.get(), interval.counts.data(), interval.counts.size()));
    meter->real_ns += interval.real_ns = PAPI_get_real_nsec() - meter->real_ns;
    meter->cpu_ns += interval.cpu_ns = PAPI_get_virt_nsec() - meter->cpu_ns;
    return interval;
}

template <typename... Results>
void require_results(Results*... results) {
    require(((results != nullptr) && ...), PAPI_EINVAL);
}

int per_second(std::array<int, 3> allowed, int code, float* real_seconds, float* cpu_seconds,
               long long* count, float* millions) {
    return guarded([=] {
        require_results(real_seconds, cpu_seconds, count, millions);
        require(std::count(allowed.begin(), allowed.end(), code) != 0, PAPI_ENOEVNT,
                "PAPI_flips_rate takes PAPI_FP_INS, PAPI_VEC_SP or PAPI_VEC_DP, and "
                "PAPI_flops_rate PAPI_FP_OPS, PAPI_SP_OPS or PAPI_DP_OPS.");
        const Interval interval = next_interval({code});
        interval.report_times(real_seconds, cpu_seconds);
        *count = interval.counts[0];
        *millions = 1000 * ratio(*count, interval.cpu_ns);
    });
}

}  // namespace

void forget_rates() {
    meter.reset();
}

}  // namespace tallis::papi

using namespace tallis::papi;

TALLIS_GATE int PAPI_flips_rate(int code, float* real_seconds, float* cpu_seconds, long long* count,
                                float* millions_per_second) {
    TALLIS_LIBRARY_CALL;
    return per_second({PAPI_FP_INS, PAPI_VEC_SP, PAPI_VEC_DP}, code, real_seconds, cpu_seconds,
                      count, millions_per_second);
}

TALLIS_GATE int PAPI_flops_rate(int code, float* real_seconds, float* cpu_seconds, long long* count,
                                float* millions_per_second) {
    TALLIS_LIBRARY_CALL;
    return per_second({PAPI_FP_OPS, PAPI_SP_OPS, PAPI_DP_OPS}, code, real_seconds, cpu_seconds,
                      count, millions_per_second);
}

TALLIS_GATE int PAPI_epc(int code, float* real_seconds, float* cpu_seconds,
                         long long* reference_cycles, long long* cycles, long long* count,
                         float* per_cycle) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] {
        require_results(real_seconds, cpu_seconds, reference_cycles, cycles, count, per_cycle);
        static const bool has_reference = is_countable("PAPI_REF_CYC");
        const int event = code != 0 ? code : PAPI_TOT_INS;
        const Interval interval = has_reference ? next_interval({event, PAPI_TOT_CYC, PAPI_REF_CYC})
                                                : next_interval({event, PAPI_TOT_CYC});
        interval.report_times(real_seconds, cpu_seconds);
        *count = interval.counts[0];
        *cycles = interval.counts[1];
        *reference_cycles = interval.counts[2];
        *per_cycle = ratio(*count, *cycles);
    });
}

TALLIS_GATE int PAPI_ipc(float* real_seconds, float* cpu_seconds, long long* count,
                         float* per_cycle) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] {
        require_results(real_seconds, cpu_seconds, count, per_cycle);
        const Interval interval = next_interval({PAPI_TOT_INS, PAPI_TOT_CYC});
        interval.report_times(real_seconds, cpu_seconds);
        *count = interval.counts[0];
        *per_cycle = ratio(*count, interval.counts[1]);
    });
}

TALLIS_GATE int PAPI_rate_stop() {
    TALLIS_LIBRARY_CALL;
    return guarded([] {
        require(meter.has_value(), PAPI_ENOEVNT, "no rate is being taken in this thread.");
        meter.reset();
    });
}
