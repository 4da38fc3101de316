#include "cli/peaks.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>
#include <span>
#include <utility>

#include "core/topology.hpp"

namespace tallis::cli {
namespace {

// Enough to hide the latency of two pipes, and few enough for 16 registers.
constexpr std::size_t chains = 12;
constexpr std::size_t rounds = 100'000;
constexpr std::size_t unrolled = 8;

struct alignas(64) Block {
    std::array<std::uint64_t, 8 * unrolled> values;
};

template <typename Number, std::size_t Bytes>
using Vector [[gnu::vector_size(Bytes), gnu::may_alias]] = Number;

// These return how much they did.
template <typename Number, std::size_t Bytes, std::size_t... Chain>
[[gnu::always_inline]] inline double multiply_and_add(std::index_sequence<Chain...>) {
    volatile Number unknown = 0.5;
    const Number factor = unknown;
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a template argument would lose the attributes
    Vector<Number, Bytes> sums[]{(Vector<Number, Bytes>{} + unknown * Chain)...};
    for (std::size_t round = 0; round < rounds; ++round)
        ((sums[Chain] = sums[Chain] * factor + factor), ...);
    const Vector<Number, Bytes> all = (sums[Chain] + ...);
    for (std::size_t lane = 0; lane < Bytes / sizeof(Number); ++lane) unknown = all[lane];
    constexpr std::size_t operations = 2 * rounds * chains * Bytes / sizeof(Number);
    return operations;
}

// Loads alone, or two for each store: processors differ in which is faster.
template <std::size_t Bytes, std::size_t... Step>
[[gnu::always_inline]] inline double stream(std::span<Block> memory, bool stores,
                                            std::index_sequence<Step...>) {
    using Lanes = Vector<std::uint64_t, Bytes>;
    auto* const vectors = reinterpret_cast<Lanes*>(memory.data());
    const std::size_t size = memory.size_bytes() / Bytes;
    const std::size_t passes = 1 + (std::size_t{8} << 20U) / memory.size_bytes();
    Lanes sums[unrolled]{};  // NOLINT(modernize-avoid-c-arrays)
    for (std::size_t pass = 0; pass < passes; ++pass) {
        for (std::size_t next = 0; stores && next < size / 2; next += unrolled)
            ((vectors[next + Step] += vectors[size / 2 + next + Step]), ...);
        for (std::size_t next = 0; !stores && next < size; next += unrolled)
            ((sums[Step] += vectors[next + Step]), ...);
        // The compiler must not merge passes.
        std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    vectors[0] += (sums[Step] + ...);
    return static_cast<double>(passes * memory.size_bytes()) * (stores ? 1.5 : 1);
}

enum class Work : std::uint8_t { doubles, singles, loads, loads_and_stores };

template <std::size_t Bytes>
[[gnu::always_inline]] inline double perform(Work work, std::span<Block> memory) {
    if (work == Work::doubles)
        return multiply_and_add<double, Bytes>(std::make_index_sequence<chains>{});
    if (work == Work::singles)
        return multiply_and_add<float, Bytes>(std::make_index_sequence<chains>{});
    return stream<Bytes>(memory, work == Work::loads_and_stores,
                         std::make_index_sequence<unrolled>{});
}

#if defined(__x86_64__)
[[gnu::target("avx512f")]] double perform_512(Work work, std::span<Block> memory) {
    return perform<64>(work, memory);
}

[[gnu::target("avx2,fma")]] double perform_256(Work work, std::span<Block> memory) {
    return perform<32>(work, memory);
}
#endif

double perform_widest(Work work, std::span<Block> memory) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f")) return perform_512(work, memory);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return perform_256(work, memory);
#endif
    return perform<16>(work, memory);
}

double cpu_seconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

double best_rate(Work work, std::span<Block> memory = {}) {
    double best = 0;
    const double end = cpu_seconds() + 0.05;
    for (int trial = 0; trial < 3 || cpu_seconds() < end; ++trial) {
        const double begin = cpu_seconds();
        double amount = 0;
        double seconds = 0;
        for (; seconds < 0.002; seconds = cpu_seconds() - begin)
            amount += perform_widest(work, memory);
        best = std::max(best, amount / seconds);
    }
    return best;
}

double bandwidth_of(std::int64_t bytes) {
    std::vector<Block> memory(2 * (static_cast<std::size_t>(bytes) / sizeof(Block) / 2 + 1));
    return std::max(best_rate(Work::loads, memory), best_rate(Work::loads_and_stores, memory));
}

}  // namespace

report::Roofline measure_peaks() {
    report::Roofline roofline{.operations{{"double precision", best_rate(Work::doubles)},
                                          {"single precision", best_rate(Work::singles)}}};
    std::int64_t inner = 0;
    for (const core::Cache& cache : core::read_topology().caches) {
        if (cache.holds == core::Holds::instructions || cache.bytes == 0) continue;
        // Well beyond the cache before it; a shared one may have little room for one core.
        const std::int64_t bytes =
            inner == 0 ? cache.bytes / 2 : std::min(cache.bytes / 2, 6 * inner);
        roofline.bytes.push_back({'L' + std::to_string(cache.level), bandwidth_of(bytes)});
        inner = cache.bytes;
    }
    roofline.bytes.push_back(
        {"memory", bandwidth_of(std::clamp<std::int64_t>(4 * inner, 1 << 28, 1 << 30))});
    return roofline;
}

}  // namespace tallis::cli
