// The kernels that miss a known level of the caches, once in each iteration.
#include <unistd.h>

#include <algorithm>
#include <array>

#include "validate/kernels.hpp"

namespace tallis::validate {
namespace {

enum Requests : unsigned { load = 1, store = 2, code = 4, data = load | store, any = data | code };

// The misses that an event counts. What reaches a level is what missed the one above.
struct Meaning {
    std::string_view event;
    Requests requests;
    int level;
};

constexpr int tlb = 0;

constexpr std::array<Meaning, 27> meanings{{
    {"L1-dcache-load-misses", load, 1},
    {"L1-dcache-store-misses", store, 1},
    {"L1-icache-load-misses", code, 1},
    {"l1-code-misses", code, 1},
    {"l1-data-misses", data, 1},
    {"l1-misses", any, 1},
    {"l2-accesses", any, 1},
    {"l2-load-misses", load, 2},
    {"l2-store-misses", store, 2},
    {"l2-code-misses", code, 2},
    {"l2-data-misses", data, 2},
    {"l2-misses", any, 2},
    {"LLC-loads", load, 2},
    {"LLC-stores", store, 2},
    {"l3-accesses", any, 2},
    {"cache-references", any, 2},
    {"LLC-load-misses", load, 3},
    {"LLC-store-misses", store, 3},
    {"l3-code-misses", code, 3},
    {"l3-data-misses", data, 3},
    {"l3-misses", any, 3},
    {"cache-misses", any, 3},
    {"dTLB-load-misses", load, tlb},
    {"dTLB-store-misses", store, tlb},
    {"iTLB-load-misses", code, tlb},
    {"data-tlb-misses", data, tlb},
    {"tlb-misses", any, tlb},
}};

constexpr int every_level = 3;

// Whether vendors agree on what the event counts in such a kernel.
bool is_same_on_every_pmu(const Meaning& meaning, Requests request, int levels_missed) {
    // These two mean the last level on Intel's, L2 on AMD's, and L1 on Arm's.
    if (meaning.event.starts_with("cache-")) return levels_missed == every_level;
    // Some of their events for loads take in stores.
    return (meaning.requests & request) != 0 || meaning.requests == code;
}

Kernel missing(Kernel kernel, Way way, Requests request, int levels_missed) {
    // Only the first kernel's pages surely fit the TLB, and only the cold ones' surely miss it.
    const bool knows_tlb =
        (levels_missed == 0 || levels_missed == every_level) && getpagesize() == cold_page_size;
    for (const Meaning& meaning : meanings) {
        if (meaning.level == tlb && !knows_tlb) continue;
        if (way == Way::hardware && !is_same_on_every_pmu(meaning, request, levels_missed))
            continue;
        const bool misses = levels_missed >= std::max(meaning.level, 1);
        kernel.counts(misses && (meaning.requests & request) != 0 ? 1 : 0, {meaning.event},
                      Nature::caches);
    }
    return kernel;
}

// The size of a ring that misses that many levels and fits the next; 0 if there is none.
std::size_t ring_bytes(int levels_missed, std::size_t l1, const CacheSizes& caches) {
    if (levels_missed == 0) return 4 * caches.line;
    if (levels_missed == 1) {
        // A quarter of L2 leaves room for pages that happen to share its sets.
        const std::size_t bytes = std::min(4 * l1, caches.l2 / 4);
        return bytes >= 2 * l1 ? bytes : 0;
    }
    const std::size_t bytes = 2 * std::max(l1, caches.l2);
    return caches.l3 >= 2 * bytes ? bytes : 0;
}

Kernel ring(std::string_view name, std::string_view about, int levels_missed, std::size_t l1,
            const CacheSizes& caches) {
    const std::size_t bytes = ring_bytes(levels_missed, l1, caches);
    return {.name = name,
            .about = about,
            .routine = tallis_kernel_chase,
            .iterations = 200'000,
            .warm_up = 2 * bytes / caches.line,
            .layout = Layout::ring,
            .lines = bytes / caches.line,
            .stride = caches.line,
            .obstacle = bytes != 0 ? "" : "the caches' sizes are unknown, or too close together"};
}

Kernel cold(std::string_view name, std::string_view about, Routine* routine, Layout layout,
            std::uint64_t iterations = 8000) {
    return {.name = name,
            .about = about,
            .routine = routine,
            .iterations = iterations,
            .layout = layout,
            .lines = cold_pages,
            .stride = cold_page_size};
}

}  // namespace

std::vector<Kernel> cache_kernels_for(Way way, const CacheSizes& caches) {
    std::vector<Kernel> kernels;
    const auto add = [&](const Kernel& kernel, Requests request, int levels_missed) -> Kernel& {
        return kernels.emplace_back(missing(kernel, way, request, levels_missed));
    };
    add(cold("cold-loads", "a pointer chase through pages and lines that no cache holds",
             tallis_kernel_chase, Layout::cold_ring),
        load, every_level)
        .counts(3, {"instructions"});
    add(cold("cold-stores", "stores to pages and lines that no cache holds", tallis_kernel_scatter,
             Layout::cold_lines),
        store, every_level)
        .counts(7, {"instructions"})
        .counts(1, {"L1-dcache-stores", "dTLB-stores"}, Nature::caches);
    add(ring("in-l1", "a pointer chase that fits in L1", 0, caches.l1, caches), load, 0)
        .counts(1, {"L1-dcache-loads", "dTLB-loads"}, Nature::caches);
    add(ring("in-l2", "a pointer chase that first fits in L2", 1, caches.l1, caches), load, 1);
    // A real L3 is shared with other programs, and a real core fetches code far ahead.
    if (way != Way::modelled) return kernels;
    add(ring("in-l3", "a pointer chase that fits only in L3", 2, caches.l1, caches), load, 2);
#if defined(__x86_64__)
    const std::array code_kernels{
        ring("code-in-l1", "jumps through code that fits in L1", 0, caches.l1_code, caches),
        ring("code-in-l2", "jumps through code that first fits in L2", 1, caches.l1_code, caches),
        ring("code-in-l3", "jumps through code that fits only in L3", 2, caches.l1_code, caches),
        cold("cold-code", "jumps through pages of code that have never run", nullptr, {}, 2000)};
    int levels_missed = 0;
    for (Kernel kernel : code_kernels) {
        kernel.routine = tallis_kernel_hop;
        kernel.layout = Layout::code;
        add(kernel, code, levels_missed++)
            .counts(1, {"L1-icache-loads"}, Nature::caches)
            .counts(0, {"loads", "stores", "loads-and-stores"});
    }
#endif
    return kernels;
}

}  // namespace tallis::validate
