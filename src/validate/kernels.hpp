// Kernels: loops whose counts are known by construction. docs/validate.md describes each.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "validate/routines.hpp"

namespace tallis::validate {

// How an event is counted. The two CPU clocks are software's.
enum class Way : std::uint8_t { hardware, exact, modelled, software };

// What an event depends on, which decides how far its count may stray. The least first.
enum class Nature : std::uint8_t { architecture, prediction, caches, clock };

struct Expectation {
    std::string event;
    std::int64_t count = 0;  // over all iterations
    Nature nature = Nature::architecture;
};

enum class Layout : std::uint8_t {
    none,
    ring,        // lines that point to each other, in random order
    cold_ring,   // the same, one in each page, and in no cache
    cold_lines,  // one in each page, and in no cache
    code,        // a block in each line, which jumps to the next
};

struct Kernel {
    std::string_view name;
    std::string_view about;
    Routine* routine = nullptr;
    std::uint64_t iterations = 1'000'000;
    std::uint64_t warm_up = 100;
    Layout layout = Layout::none;
    std::size_t lines = 0;
    std::size_t stride = 64;
    std::string_view obstacle;  // why it cannot run here
    std::vector<Expectation> expectations;

    // Adds to what each iteration counts.
    Kernel& counts(double amount, std::initializer_list<std::string_view> events,
                   Nature nature = Nature::architecture);
    [[nodiscard]] const Expectation* find(std::string_view event) const;
};

// In bytes; 0 for a level that is absent or unknown.
struct CacheSizes {
    std::size_t line = 64;
    std::size_t l1 = 0;
    std::size_t l2 = 0;
    std::size_t l3 = 0;
    std::size_t l1_code = 0;
};

std::vector<Kernel> kernels_for(Way way, const CacheSizes& caches);
// A part of those.
std::vector<Kernel> cache_kernels_for(Way way, const CacheSizes& caches);

}  // namespace tallis::validate
