#include "models/geometry_text.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "core/text.hpp"

namespace tallis::models {
namespace {

struct Level {
    std::string_view name;
    Shape Geometry::*shape;
    bool is_cache;  // sized in bytes; a TLB is sized in entries
    std::uint32_t most;
};

constexpr std::array levels{
    Level{"l1i", &Geometry::l1i, true, Geometry::most_first_entries},
    Level{"l1d", &Geometry::l1d, true, Geometry::most_first_entries},
    Level{"l2", &Geometry::l2, true, Geometry::most_entries},
    Level{"l3", &Geometry::l3, true, Geometry::most_entries},
    Level{"itlb", &Geometry::itlb, false, Geometry::most_first_entries},
    Level{"dtlb", &Geometry::dtlb, false, Geometry::most_first_entries},
};

std::optional<Shape> shape_of(std::uint64_t entries, std::uint64_t ways, std::uint32_t most) {
    const Shape shape{static_cast<std::uint32_t>(entries), static_cast<std::uint32_t>(ways)};
    if (std::max(entries, ways) > UINT32_MAX || !shape.fits(most)) return std::nullopt;
    return shape;
}

// `32K`, `32 kB` and `32KiB` are all 32768.
std::optional<std::uint64_t> parse_size(std::string_view text) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const std::optional<std::uint64_t> number = core::parse_number(text.substr(0, digits));
    if (!number || *number > UINT32_MAX) return std::nullopt;
    const std::string_view unit = core::trimmed(text.substr(digits));
    unsigned shift = 0;
    for (const std::string prefix : {"", "K", "M", "G"}) {
        for (const char* rest : {"", "B", "iB"})
            if (core::same_name(unit, prefix + rest)) return *number << shift;
        shift += 10;
    }
    return std::nullopt;
}

class Parser {
public:
    Parser(std::string_view setting, const Geometry& usual) : setting_{setting} {
        start_from(usual);
    }

    void read(std::string_view item) {
        item_ = item;
        if (core::same_name(item, "fixed")) return start_from(Geometry{});
        if (core::same_name(item, "machine")) return start_from(machine_geometry());
        const std::string_view name = core::take_until(item, '=');
        const auto* level = std::ranges::find_if(
            levels, [&](const Level& known) { return core::same_name(known.name, name); });
        if (level == levels.end()) refuse("there is no such part");
        Size& size = sizes_.at(static_cast<std::size_t>(level - levels.begin()));
        if (level->shape == &Geometry::l2 && core::same_name(core::trimmed(item), "none")) {
            size = {};
            return;
        }
        const std::optional<std::uint64_t> amount = parse_size(core::take_until(item, ':'));
        const std::optional<std::uint64_t> ways = core::parse_number(core::trimmed(item));
        if (amount.value_or(0) == 0 || !ways) refuse("a part needs a size and a number of ways");
        size = {*amount, *ways, item_};
    }

    Geometry finish() {
        Geometry geometry{.l2{}};
        for (std::size_t index = 0; index < levels.size(); ++index) {
            const Level& level = levels.at(index);
            const Size& size = sizes_.at(index);
            if (size.amount == 0) continue;
            const unsigned bits = level.is_cache ? line_bits : 0;
            const std::optional<Shape> shape = shape_of(size.amount >> bits, size.ways, level.most);
            if (!size.item.empty()) item_ = size.item;
            if (!shape || size.amount % (1U << bits) != 0) {
                refuse(std::string{level.name} + " must be whole sets of 1 to " +
                       std::to_string(Shape::most_ways) + " ways, with at most " +
                       std::to_string(level.most) + (level.is_cache ? " lines" : " entries"));
            }
            geometry.*level.shape = *shape;
        }
        return geometry;
    }

private:
    struct Size {
        std::uint64_t amount = 0;
        std::uint64_t ways = 0;
        std::string_view item;
    };

    void start_from(const Geometry& geometry) {
        std::ranges::transform(levels, sizes_.begin(), [&](const Level& level) {
            const Shape shape = geometry.*level.shape;
            return Size{std::uint64_t{shape.entries} << (level.is_cache ? line_bits : 0),
                        shape.ways};
        });
    }

    [[noreturn]] void refuse(const std::string& why) const {
        core::Refusal{Status::invalid,
                      std::string{setting_} + " holds " + core::quote(item_) + ", but " + why,
                      "write fixed, machine, or parts of a list like l1i=32K:8,l1d=32K:8,"
                      "l2=256K:8,l3=8M:16,itlb=1024:8,dtlb=1024:8"}
            .raise();
    }

    std::string_view setting_;
    std::string_view item_;
    std::array<Size, levels.size()> sizes_;
};

[[maybe_unused]] void take_tlb(Shape& tlb, std::uint64_t entries, std::uint64_t ways) {
    tlb = shape_of(entries, ways, Geometry::most_first_entries).value_or(tlb);
}

// The last level for 4 KiB pages, as Intel's leaf 0x18 and AMD's 0x80000006 give it.
void read_tlbs([[maybe_unused]] Geometry& geometry) {
#if defined(__x86_64__)
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    __get_cpuid_count(0x18, 0, &eax, &ebx, &ecx, &edx);
    Shape unified;
    for (unsigned leaf = 0, last = std::min(eax, 16U); last != 0 && leaf <= last; ++leaf) {
        __get_cpuid_count(0x18, leaf, &eax, &ebx, &ecx, &edx);
        if ((edx & 0xffU) == (2U << 5U | 3U) && (ebx & 1U) != 0)
            unified = {unified.entries + (ebx >> 16U) * ecx, unified.ways + (ebx >> 16U)};
    }
    take_tlb(geometry.itlb, unified.entries, unified.ways);
    take_tlb(geometry.dtlb, unified.entries, unified.ways);

    // From Zen 5 on. A hypervisor may hide the bit that says so.
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    const bool in_32s = (eax >> 8U & 0xfU) + (eax >> 20U & 0xffU) >= 0x1a;
    if (__get_cpuid(0x8000'0006, &eax, &ebx, &ecx, &edx) == 0) return;
    constexpr std::array<unsigned, 16> ways{0, 1, 2, 3, 4, 6, 8, 0, 16, 0, 32, 48, 64, 96, 128, 0};
    const auto take_half = [&](Shape& tlb, unsigned half) {
        take_tlb(tlb, std::uint64_t{half & 0xfffU} * (in_32s ? 32 : 1),
                 ways.at(half >> 12U & 0xfU));
    };
    take_half(geometry.itlb, ebx);
    take_half(geometry.dtlb, ebx >> 16U);
#endif
}

}  // namespace

Geometry parse_geometry(std::string_view text, std::string_view setting, const Geometry& usual) {
    Parser parser{setting, usual};
    for (std::string_view line : core::data_lines(text)) {
        while (!line.empty()) {
            const std::string_view item = core::take_until(line, ',');
            if (!item.empty()) parser.read(item);
        }
    }
    return parser.finish();
}

std::string to_text(const Geometry& geometry) {
    std::string text;
    for (const Level& level : levels) {
        const Shape shape = geometry.*level.shape;
        std::uint64_t amount = std::uint64_t{shape.entries} << (level.is_cache ? line_bits : 0);
        text.append(level.name).append("=");
        if (amount == 0) {
            text += "none,";
            continue;
        }
        std::string_view unit;
        for (const std::string_view larger : {"K", "M"}) {
            if (!level.is_cache || amount % 1024 != 0) break;
            amount /= 1024;
            unit = larger;
        }
        text.append(std::to_string(amount)).append(unit) += ':' + std::to_string(shape.ways) + ',';
    }
    text.pop_back();
    return text;
}

Geometry geometry_of(const core::Topology& topology) {
    Geometry geometry;
    int deepest = 0;
    for (const core::Cache& cache : topology.caches) {
        const std::uint32_t most =
            cache.level == 1 ? Geometry::most_first_entries : Geometry::most_entries;
        const auto ways = static_cast<std::uint64_t>(cache.ways);
        const std::uint64_t lines = static_cast<std::uint64_t>(cache.bytes) >> line_bits;
        const std::optional<Shape> shape =
            ways == 0 ? std::nullopt : shape_of(lines - lines % ways, ways, most);
        if (!shape || cache.level > 3) continue;
        deepest = std::max(deepest, cache.level);
        if (cache.level == 1 && cache.holds != core::Holds::data) geometry.l1i = *shape;
        if (cache.level == 1 && cache.holds != core::Holds::instructions) geometry.l1d = *shape;
        if (cache.level == 2) geometry.l2 = *shape;
        if (cache.level == 3) geometry.l3 = *shape;
    }
    if (deepest == 2) geometry.l3 = std::exchange(geometry.l2, {});
    return geometry;
}

const Geometry& machine_geometry() {
    static const Geometry found = [] {
        Geometry geometry = geometry_of(core::read_topology());
        read_tlbs(geometry);
        return geometry;
    }();
    return found;
}

}  // namespace tallis::models
