// Vectors of 32-bit words, as wide as this file is compiled for, and what GCC's and Clang's own
// operators lack.
#pragma once

#include <immintrin.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

// Nothing here may be shared with a unit that is compiled for another processor.
namespace tallis::models {
namespace {

#if defined(__AVX512CD__)
inline constexpr unsigned width = 16;
using Mask = __mmask16;
#elif defined(__AVX2__)
inline constexpr unsigned width = 8;
using Mask = unsigned;
#else
inline constexpr unsigned width = 4;
using Mask = unsigned;
#endif

using Lanes [[gnu::vector_size(4 * width)]] = std::uint32_t;
using Pairs [[gnu::vector_size(4 * width)]] = std::uint64_t;
using LaneNumbers = std::make_integer_sequence<unsigned, width>;
inline constexpr Mask all = (1U << width) - 1;

template <typename Vector = Lanes>
Vector load(const void* place) {
    Vector loaded;
    std::memcpy(&loaded, place, sizeof loaded);
    return loaded;
}

inline void store(std::uint32_t* place, Lanes lanes) {
    std::memcpy(place, &lanes, sizeof lanes);
}

inline Lanes each(std::uint32_t value) {
    return Lanes{} + value;
}

inline Mask first_lanes(std::size_t count) {
    return count >= width ? all : static_cast<Mask>((1U << count) - 1);
}

// Calls `visit(index, lanes)` for each vector of a list, where all but the last have all lanes.
template <typename Visit>
void for_vectors(std::size_t size, Visit visit) {
    std::size_t index = 0;
    for (; index + width <= size; index += width) visit(index, all);
    if (index != size) visit(index, first_lanes(size - index));
}

inline std::size_t count_of(Mask mask) {
    return static_cast<std::size_t>(__builtin_popcount(mask));
}

inline constexpr Lanes lane_numbers =
    []<unsigned... lane>(std::integer_sequence<unsigned, lane...>) {
    return Lanes{lane...};
}
(LaneNumbers{});

// Lane n is lane `first + n * step` of the two, laid end to end.
template <unsigned first, unsigned step = 1>
Lanes lanes_from(Lanes one, Lanes other) {
    return [&]<unsigned... lane>(std::integer_sequence<unsigned, lane...>) {
        return __builtin_shufflevector(one, other, (first + lane * step)...);
    }
    (LaneNumbers{});
}

// 0 for the low halves of some 64-bit words, 1 for the high.
template <unsigned half, typename Word>
Lanes halves_of(const Word* words) {
    return lanes_from<half, 2>(load(words), load(words + width / 2));
}

// Each lane gets what stood `distance` before it.
template <unsigned distance = 1>
Lanes earlier(Lanes before, Lanes lanes) {
    return lanes_from<width - distance>(before, lanes);
}

// Each pair of lanes gets lane `left` of that pair in `one`, and lane `right` of it in `other`.
template <unsigned left, unsigned right>
Lanes halves(Pairs one, Pairs other) {
    return [&]<unsigned... lane>(std::integer_sequence<unsigned, lane...>) {
        return __builtin_shufflevector(reinterpret_cast<Lanes>(one), reinterpret_cast<Lanes>(other),
                                       (lane % 2 == 0 ? lane + left : width + lane - 1 + right)...);
    }
    (LaneNumbers{});
}

template <unsigned distance = 1>
Lanes running_sums(Lanes before, Lanes lanes) {
    if constexpr (distance == width) {
        return lanes + lanes_from<width - 1, 0>(before, before);
    } else {
        return running_sums<2 * distance>(before, lanes + earlier<distance>(Lanes{}, lanes));
    }
}

// In order, puts each value at its place in the table, and what was there in place of the place.
inline void exchange_each(std::uint32_t* table, const std::uint32_t* values, std::uint32_t* places,
                          std::size_t size) {
#pragma GCC unroll 8
    for (std::size_t index = 0; index != size; ++index)
        places[index] = std::exchange(table[places[index]], values[index]);
}

// `packed` moves the chosen lanes to the front. What follows them means nothing.
#if defined(__AVX512CD__)

inline __m512i raw(Lanes lanes) {
    return reinterpret_cast<__m512i>(lanes);
}
inline Mask differing(Lanes one, Lanes other) {
    return _mm512_cmpneq_epu32_mask(raw(one), raw(other));
}
inline Lanes packed(Mask chosen, Lanes lanes) {
    return reinterpret_cast<Lanes>(_mm512_mask_compress_epi32(raw(lanes), chosen, raw(lanes)));
}
inline Lanes looked_up(const std::uint32_t* table, Lanes indexes) {
    return reinterpret_cast<Lanes>(
        _mm512_mask_i32gather_epi32(raw(Lanes{}), all, raw(indexes), table, sizeof *table));
}

#else

// For each mask, the numbers of its lanes.
alignas(Lanes) inline constexpr auto packing_orders = [] {
    std::array<std::array<std::uint32_t, width>, all + 1> orders{};
    for (Mask mask = 0; mask <= all; ++mask) {
        for (unsigned lane = 0, count = 0; lane != width; ++lane) {
            if ((mask >> lane & 1U) != 0) orders[mask][count++] = lane;
        }
    }
    return orders;
}();

#if defined(__AVX2__)
inline Mask differing(Lanes one, Lanes other) {
    return all ^ static_cast<Mask>(_mm256_movemask_ps(reinterpret_cast<__m256>(one == other)));
}
inline Lanes packed(Mask chosen, Lanes lanes) {
    return reinterpret_cast<Lanes>(_mm256_permutevar8x32_epi32(
        reinterpret_cast<__m256i>(lanes), load<__m256i>(&packing_orders[chosen])));
}
#else
inline Mask differing(Lanes one, Lanes other) {
    return all ^ static_cast<Mask>(_mm_movemask_ps(reinterpret_cast<__m128>(one == other)));
}
inline Lanes packed(Mask chosen, Lanes lanes) {
    return reinterpret_cast<Lanes>(
        _mm_permutevar_ps(reinterpret_cast<__m128>(lanes), load<__m128i>(&packing_orders[chosen])));
}
#endif

inline Lanes looked_up(const std::uint32_t* table, Lanes indexes) {
    return [&]<unsigned... lane>(std::integer_sequence<unsigned, lane...>) {
        return Lanes{table[indexes[lane]]...};
    }
    (LaneNumbers{});
}

#endif

}  // namespace
}  // namespace tallis::models
