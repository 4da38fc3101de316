// What the models find, and the events that are made of it. docs/models.md defines each.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tallis::models {

// Each level's three are in the order of Request.
enum Finding : std::uint8_t {
    l1_load_miss,
    l1_store_miss,
    l1_code_miss,
    l2_load_miss,
    l2_store_miss,
    l2_code_miss,
    l3_load_miss,
    l3_store_miss,
    l3_code_miss,
    tlb_load_miss,
    tlb_store_miss,
    tlb_code_miss,
    code_fetch,
    conditional_miss,
    indirect_miss,
    return_miss,
    stall,  // in ticks
    finding_count,
};

enum Request : std::uint8_t { load, store, code };

using Findings = std::array<std::uint64_t, finding_count>;
using FindingSet = std::uint32_t;

template <typename... Each>
constexpr FindingSet any_of(Each... findings) {
    return ((FindingSet{1} << findings) | ...);
}

inline constexpr FindingSet l1_misses = any_of(l1_load_miss, l1_store_miss, l1_code_miss);
inline constexpr FindingSet l2_misses = any_of(l2_load_miss, l2_store_miss, l2_code_miss);
inline constexpr FindingSet l3_misses = any_of(l3_load_miss, l3_store_miss, l3_code_miss);
inline constexpr FindingSet tlb_misses = any_of(tlb_load_miss, tlb_store_miss, tlb_code_miss);
inline constexpr FindingSet branch_misses = any_of(conditional_miss, indirect_miss, return_miss);

struct Measure {
    std::string_view name;
    std::string_view alias;
    FindingSet sum;
    std::string_view description;
};

inline constexpr std::size_t cycles_measure = 0;  // also takes in what each instruction costs

// clang-format off
inline constexpr std::array measures{
    Measure{"cycles", "cpu-cycles", any_of(stall), "Core clock cycles"},
    Measure{"cache-references", "l3-accesses", l2_misses, "Requests that reached the last level"},
    Measure{"cache-misses", "l3-misses", l3_misses, "Requests that missed the last level"},
    Measure{"branch-misses", "branch-load-misses", branch_misses, "Mispredicted branches"},
    Measure{"conditional-branch-misses", "", any_of(conditional_miss), "Conditional jumps that were mispredicted"},
    Measure{"indirect-branch-misses", "", any_of(indirect_miss), "Indirect jumps and calls that were mispredicted"},
    Measure{"return-misses", "", any_of(return_miss), "Returns that were mispredicted"},

    Measure{"L1-dcache-load-misses", "", any_of(l1_load_miss), "Lines that L1 fetched for loads"},
    Measure{"L1-dcache-store-misses", "", any_of(l1_store_miss), "Lines that L1 fetched for stores"},
    Measure{"L1-icache-loads", "", any_of(code_fetch), "Lines of code that were asked of L1"},
    Measure{"L1-icache-load-misses", "l1-code-misses", any_of(l1_code_miss), "Lines of code that L1 fetched"},
    Measure{"l1-data-misses", "", any_of(l1_load_miss, l1_store_miss), "Lines of data that L1 fetched"},
    Measure{"l1-misses", "", l1_misses, "Lines of data or code that L1 fetched"},

    Measure{"l2-accesses", "", l1_misses, "Requests that reached L2"},
    Measure{"l2-misses", "", l2_misses, "Requests that missed L2"},
    Measure{"l2-load-misses", "", any_of(l2_load_miss), "Loads that missed L2"},
    Measure{"l2-store-misses", "", any_of(l2_store_miss), "Stores that missed L2"},
    Measure{"l2-data-misses", "", any_of(l2_load_miss, l2_store_miss), "Requests for data that missed L2"},
    Measure{"l2-code-misses", "", any_of(l2_code_miss), "Requests for code that missed L2"},

    Measure{"LLC-loads", "", any_of(l2_load_miss), "Loads that reached the last level"},
    Measure{"LLC-stores", "", any_of(l2_store_miss), "Stores that reached the last level"},
    Measure{"LLC-load-misses", "", any_of(l3_load_miss), "Loads that missed the last level"},
    Measure{"LLC-store-misses", "", any_of(l3_store_miss), "Stores that missed the last level"},
    Measure{"l3-data-misses", "", any_of(l3_load_miss, l3_store_miss), "Requests for data that missed the last level"},
    Measure{"l3-code-misses", "", any_of(l3_code_miss), "Requests for code that missed the last level"},

    Measure{"dTLB-load-misses", "", any_of(tlb_load_miss), "Page walks for loads"},
    Measure{"dTLB-store-misses", "", any_of(tlb_store_miss), "Page walks for stores"},
    Measure{"iTLB-load-misses", "", any_of(tlb_code_miss), "Page walks for code"},
    Measure{"data-tlb-misses", "", any_of(tlb_load_miss, tlb_store_miss), "Page walks for data"},
    Measure{"tlb-misses", "", tlb_misses, "Page walks for data or code"},
};
// clang-format on

inline std::uint64_t sum_of(const Findings& findings, FindingSet set) {
    std::uint64_t sum = 0;
    for (; set != 0; set &= set - 1) sum += findings[static_cast<unsigned>(__builtin_ctz(set))];
    return sum;
}

// The models that some findings take.
struct Needs {
    bool caches = false;
    bool lower_caches = false;
    bool tlbs = false;
    bool predictor = false;
    bool stalls = false;
    bool fetches = false;

    static constexpr Needs of(FindingSet wanted) {
        const auto wants = [&](FindingSet set) { return (wanted & (set | any_of(stall))) != 0; };
        const bool lower = wants(l2_misses | l3_misses);
        return {lower || wants(l1_misses | any_of(code_fetch)),
                lower,
                (wanted & tlb_misses) != 0,
                wants(branch_misses),
                wants(0),
                (wanted & any_of(code_fetch)) != 0};
    }
    [[nodiscard]] constexpr bool accesses() const { return caches || tlbs; }
    bool operator==(const Needs&) const = default;
};

}  // namespace tallis::models
