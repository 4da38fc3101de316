#include "validate/bands.hpp"

namespace tallis::validate {
namespace {

Band percent_around(std::int64_t count, int below, int above) {
    return {count - count * below / 100, count + count * above / 100};
}

}  // namespace

Band band_for(const Expectation& expected, const Kernel& kernel, Way way) {
    if (way == Way::exact) return {expected.count, expected.count};
    const bool real_caches = way == Way::hardware && expected.nature == Nature::caches;
    if (expected.count == 0) {
        const bool can_be_evicted = real_caches && kernel.layout != Layout::none;
        const auto strays =
            static_cast<std::int64_t>(kernel.iterations / (can_be_evicted ? 20 : 1000));
        return {-strays, strays};
    }
    if (real_caches) return percent_around(expected.count, 25, 150);
    const int percent = expected.nature == Nature::prediction ? 5 : 1;
    return percent_around(expected.count, percent, percent);
}

Band band_for_clock(std::int64_t cpu_ns, std::int64_t wall_ns) {
    return {percent_around(cpu_ns, 1, 1).least, percent_around(wall_ns, 1, 1).most};
}

}  // namespace tallis::validate
