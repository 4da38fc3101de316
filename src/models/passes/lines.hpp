// The passes that turn steps and accesses into lines.
#pragma once

#include "models/cache.hpp"
#include "models/legs.hpp"
#include "models/passes/lanes.hpp"

namespace tallis::models {
namespace {

inline constexpr std::size_t pairs = width / 2;

class RequestWriter {
public:
    RequestWriter(Requests& list, std::size_t size) : list_{list}, size_{size} {}
    RequestWriter(const RequestWriter&) = delete;
    RequestWriter& operator=(const RequestWriter&) = delete;
    ~RequestWriter() { list_.size = size_; }

    [[nodiscard]] std::size_t size() const { return size_; }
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

}  // namespace
}  // namespace tallis::models
