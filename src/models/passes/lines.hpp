// The passes that turn steps and accesses into lines, and ask a cache for them.
#pragma once

#include "models/cache.hpp"
#include "models/legs.hpp"
#include "models/passes/lanes.hpp"

namespace tallis::models {
namespace {  // NOLINT(cert-dcl59-cpp, google-build-namespaces)

constexpr std::size_t pairs = width / 2;

class RequestWriter {
public:
    RequestWriter(Requests& list, std::size_t size) : list_{list}, size_{size} {}
    RequestWriter(const RequestWriter&) = delete;
    RequestWriter& operator=(const RequestWriter&) = delete;
    ~RequestWriter() { list_.size = size_; }

    void append(Mask chosen, Lanes keys, Lanes origins) {
        store(&list_.keys[size_], packed(chosen, keys));
        store(&list_.origins[size_], packed(chosen, origins));
        size_ += count_of(chosen);
    }

private:
    Requests& list_;
    std::size_t size_;
};

// Of each word's first byte, and of its last.
inline Lanes keys_in(Pairs words, Pairs last_bytes) {
    return key_of(halves<0, 1>(words >> line_bits, (words + last_bytes) << (32 - line_bits)),
                  halves<1, 1>(words, words));
}

[[gnu::flatten]] inline void list_code(const Steps& steps, std::uint32_t& latest_key,
                                       Requests& lines) {
    {
        RequestWriter out{lines, lines.size};
        Lanes before = each(latest_key);
        Lanes origins = lane_numbers + 2 * steps.first;
        for_vectors(2 * steps.size, [&](std::size_t lane, Mask valid) {
            const auto words = load<Pairs>(&steps.stretches[lane / 2]);
            const Lanes keys =
                keys_in(words, words >> Stretch::last_byte_shift & (Stretch::most_bytes - 1));
            out.append(differing(keys, earlier(before, keys)) & valid, keys, origins);
            before = keys;
            origins += width;
        });
    }
    if (lines.size != 0) latest_key = lines.keys[lines.size - 1];
}

[[gnu::flatten]] inline std::size_t list_data(const std::uint64_t* words, std::size_t count,
                                              std::size_t first_index, Requests& lines) {
    constexpr std::uint64_t is_long = std::uint64_t{1} << (access::size_shift + line_bits);
    RequestWriter out{lines, lines.size};
    Lanes before{};
    Lanes origins = lane_numbers + static_cast<std::uint32_t>(2 * first_index);
    const auto append = [&](Pairs some, Mask valid) {
        const Lanes keys = keys_in(some, some >> access::size_shift & ((1U << line_bits) - 1));
        out.append(differing(keys, earlier(before, keys)) & valid, keys, origins);
        before = keys;
        origins += width;
    };
    std::size_t index = 0;
    for (; index + pairs <= count; index += pairs) {
        const auto some = load<Pairs>(words + index);
        if (differing(reinterpret_cast<Lanes>(some & is_long), Lanes{}) != 0) break;
        append(some, all);
    }
    Pairs rest{};
    std::size_t left = 0;
    for (; index != count && (words[index] & is_long) == 0; ++index) rest[left++] = words[index];
    append(rest, first_lanes(2 * left));
    return index;
}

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

// Requests for one set would wait for each other in `ask`, so it pays to drop all that can be.
[[gnu::flatten]] inline void thin_out(const Requests& lines, unsigned shift, const Cache& given,
                                      Requests& rest) {
    const Cache cache = given;
    const std::uint32_t set_mask = has_set_mask(cache) ? cache.sets - 1 : 0;
    {
        const std::size_t size = lines.size;
        RequestWriter out{rest, 0};
        Lanes before{};
        for_vectors(size, [&](std::size_t index, Mask valid) {
            const Lanes keys = load(&lines.keys[index]) >> shift;
            out.append(needed_among(before, keys, set_mask) & valid, keys,
                       load(&lines.origins[index]));
            before = keys;
        });
    }
    const std::size_t size = rest.size;
    Column<Requests::capacity> latest;
    for_vectors(size, [&](std::size_t index, Mask /*valid*/) {
        store(&latest[index], sets_of(load(&rest.keys[index]), cache));
    });
    exchange_each(cache.newest, rest.keys.data(), latest.data(), size);
    RequestWriter out{rest, 0};
    for_vectors(size, [&](std::size_t index, Mask valid) {
        const Lanes keys = load(&rest.keys[index]);
        out.append(differing(keys, load(&latest[index])) & valid, keys, load(&rest.origins[index]));
    });
}

// Puts the key first in these lanes of a row, or what `before` pushes out. Returns the lanes that
// did not hold the key.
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
std::uint32_t touch_short_row(std::uint32_t* row, std::uint32_t key) {
    Lanes before = each(key);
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

inline bool misses_long_row(std::uint32_t* row, std::uint32_t ways, std::uint32_t key) {
    Lanes before = each(key);
    for (std::uint32_t way = 0; way < ways; way += width) {
        const Mask others = move_to_front(row + way, row + way, each(key), before);
        if (others != all) return (first_lanes(ways - way) & ~others) == 0;
    }
    return true;
}

[[gnu::flatten]] inline void ask(const Cache& given, Requests& requests) {
    const Cache cache = given;
    const std::size_t size = requests.size;
    if (cache.rows == nullptr) return;
    Column<Requests::capacity> answers;
    const std::uint32_t all_ways = cache.ways >= 32 ? UINT32_MAX : (1U << cache.ways) - 1;
    for_vectors(size, [&](std::size_t index, Mask /*valid*/) {
        store(&answers[index], sets_of(load(&requests.keys[index]), cache) * cache.row_size);
    });
    const auto touch_each = [&](auto touch) {
#pragma GCC unroll 2
        for (std::size_t index = 0; index != size; ++index)
            answers[index] = touch(cache.rows + answers[index], requests.keys[index]);
    };
    if (cache.ways <= width) {
        touch_each([](std::uint32_t* row, std::uint32_t key) { return touch_short_row<1>(row, key); });
    } else if (cache.ways <= 2 * width) {
        touch_each([](std::uint32_t* row, std::uint32_t key) { return touch_short_row<2>(row, key); });
    } else {
        touch_each([&](std::uint32_t* row, std::uint32_t key) {
            return misses_long_row(row, cache.ways, key) ? all_ways : 0;
        });
    }
    RequestWriter misses{requests, 0};
    for_vectors(size, [&](std::size_t index, Mask valid) {
        const Mask hits = differing(~load(&answers[index]) & all_ways, Lanes{});
        misses.append(static_cast<Mask>(valid & ~hits), load(&requests.keys[index]),
                      load(&requests.origins[index]));
    });
}

}  // namespace
}  // namespace tallis::models
