// The passes that ask a cache for lines.
#pragma once

#include <array>
#include <cstdint>

#include "models/cache.hpp"
#include "models/passes/lanes.hpp"
#include "models/passes/lines.hpp"

namespace tallis::models {
namespace {

// A request changes nothing if the latest one before it in its set was for the same line.
#ifdef __AVX512CD__
inline Mask needed_among(Lanes /*before*/, Lanes keys, std::uint32_t set_mask) {
    const __m512i in_line = _mm512_conflict_epi32(raw(keys));
    const __m512i in_set = _mm512_conflict_epi32(raw(keys & set_mask));
    return _mm512_cmpge_epu32_mask(in_set ^ in_line, in_line);
}
#else
inline Mask needed_among(Lanes before, Lanes keys, std::uint32_t set_mask) {
    Lanes change = keys ^ earlier<4>(before, keys);
    for (const Lanes nearer :
         {earlier<3>(before, keys), earlier<2>(before, keys), earlier<1>(before, keys)})
        change = ((keys ^ nearer) & set_mask) == 0 ? keys ^ nearer : change;
    return differing(change, Lanes{});
}
#endif

inline bool has_set_mask(const Cache& cache) {
    return (cache.sets & (cache.sets - 1)) == 0;
}

inline Lanes sets_of(Lanes keys, const Cache& cache) {
    return has_set_mask(cache) ? keys & (cache.sets - 1) : keys % cache.sets;
}

[[gnu::flatten]] inline void thin_out(const Requests& lines, unsigned shift, const Cache& cache,
                                      Requests& rest) {
    const std::uint32_t set_mask = has_set_mask(cache) ? cache.sets - 1 : 0;
    const std::size_t size = lines.size;
    RequestWriter out{rest, 0};
    Lanes before{};
    for_vectors(size, [&](std::size_t index, Mask valid) {
        const Lanes keys = load(&lines.keys[index]) >> shift;
        out.append(needed_among(before, keys, set_mask) & valid, keys, load(&lines.origins[index]));
        before = keys;
    });
}

// Each request puts its newcomer in this way of its set. Those that found their key there are done.
inline void pass_front_way(const Cache& cache, std::uint32_t way, const std::uint32_t* newcomers,
                           Requests& requests, Workspace& workspace) {
    const std::size_t size = requests.size;
    for_vectors(size, [&](std::size_t index, Mask /*valid*/) {
        store(&workspace.answers[index], sets_of(load(&requests.keys[index]), cache));
    });
    exchange_each(cache.front + std::size_t{way} * cache.sets, newcomers, workspace.answers.data(),
                  size);
    RequestWriter out{requests, 0};
    for_vectors(size, [&](std::size_t index, Mask valid) {
        const Lanes keys = load(&requests.keys[index]);
        const Lanes found = load(&workspace.answers[index]);
        const auto others = static_cast<Mask>(differing(keys, found) & valid);
        store(&workspace.newcomers[out.size()], packed(others, found));
        out.append(others, keys, load(&requests.origins[index]));
    });
}

// Takes the key out of these lanes of a row, and moves in the last lane of `before`. Returns the
// lanes that did not hold the key.
inline Mask move_to_front(const std::uint32_t* from, std::uint32_t* to, Lanes key, Lanes& before) {
    const Lanes lanes = load(from);
    const Mask others = differing(lanes, key);
    store(to, earlier(before, packed(others, lanes)));
    before = lanes;
    return others;
}

// Returns a bit for each way that did not hold the key. Lanes past the last way hold older lines,
// which do not count.
template <unsigned vectors>
std::uint32_t touch_short_row(std::uint32_t* row, std::uint32_t key, std::uint32_t newcomer) {
    Lanes before = each(newcomer);
    std::uint32_t others = move_to_front(row, row, each(key), before);
    if constexpr (vectors == 2) {
        std::array<std::uint32_t, width> nowhere;
        std::uint32_t* const to = __builtin_expect_with_probability(others == all, 1, 0.5) != 0
                                      ? row + width
                                      : nowhere.data();
        others |= std::uint32_t{move_to_front(row + width, to, each(key), before)} << width;
    }
    return others;
}

inline bool misses_long_row(std::uint32_t* row, std::uint32_t ways, std::uint32_t key,
                            std::uint32_t newcomer) {
    Lanes before = each(newcomer);
    for (std::uint32_t way = 0; way < ways; way += width) {
        const Mask others = move_to_front(row + way, row + way, each(key), before);
        if (others != all) return (first_lanes(ways - way) & ~others) == 0;
    }
    return true;
}

inline void pass_rows(const Cache& cache, const std::uint32_t* newcomers, Requests& requests,
                      Column<Requests::capacity>& answers) {
    const std::size_t size = requests.size;
    const std::uint32_t all_ways = cache.row_ways >= 32 ? UINT32_MAX : (1U << cache.row_ways) - 1;
    for_vectors(size, [&](std::size_t index, Mask /*valid*/) {
        store(&answers[index], sets_of(load(&requests.keys[index]), cache) * cache.row_size);
    });
    const auto touch_each = [&](auto touch) {
#pragma GCC unroll 2
        for (std::size_t index = 0; index != size; ++index)
            answers[index] =
                touch(cache.rows + answers[index], requests.keys[index], newcomers[index]);
    };
    if (cache.row_ways <= width) {
        touch_each([](auto... request) { return touch_short_row<1>(request...); });
    } else if (cache.row_ways <= 2 * width) {
        touch_each([](auto... request) { return touch_short_row<2>(request...); });
    } else {
        touch_each([&](std::uint32_t* row, auto... keys) {
            return misses_long_row(row, cache.row_ways, keys...) ? all_ways : 0;
        });
    }
    RequestWriter misses{requests, 0};
    for_vectors(size, [&](std::size_t index, Mask valid) {
        const Mask hits = differing(~load(&answers[index]) & all_ways, Lanes{});
        misses.append(static_cast<Mask>(valid & ~hits), load(&requests.keys[index]),
                      load(&requests.origins[index]));
    });
}

[[gnu::flatten]] inline void ask(const Cache& given, Requests& requests, Workspace& workspace) {
    const Cache cache = given;  // which no store can now change
    const std::uint32_t* newcomers = requests.keys.data();
    for (std::uint32_t way = 0; way != cache.front_ways; ++way) {
        pass_front_way(cache, way, newcomers, requests, workspace);
        newcomers = workspace.newcomers.data();
    }
    if (cache.row_ways != 0) pass_rows(cache, newcomers, requests, workspace.answers);
}

}  // namespace
}  // namespace tallis::models
