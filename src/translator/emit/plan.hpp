// Which events translated code counts, and in which lanes of which vector registers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "translator/decode/decoder.hpp"
#include "translator/event.hpp"

namespace tallis::translator {

// Both borrow the highest vector registers, where one add counts several events and leaves the
// flags alone.
enum class Scheme : std::uint8_t {
    avx512,  // zmm31 downwards, which few programs use
    avx,     // xmm15 downwards; 128 bits only, to keep the upper halves clean
};

class Plan {
public:
    static constexpr unsigned most_lanes = 64;
    static constexpr unsigned most_resident = 2;
    static constexpr unsigned most_borrowed = most_resident + 1;

    explicit Plan(Scheme scheme) : scheme_{scheme} {}

    // An event keeps its lane for the life of the process.
    void add(EventMask events) {
        for (const Event event : events) {
            if (events_.contains(event)) continue;
            lane_of_[event] = static_cast<std::uint8_t>(lanes_++);
            events_.add(event);
        }
    }
    void watch(EventMask events) { watched_ = events; }

    [[nodiscard]] Scheme scheme() const { return scheme_; }
    [[nodiscard]] EventMask events() const { return events_; }
    [[nodiscard]] EventMask watched() const { return watched_; }  // those that may overflow
    [[nodiscard]] unsigned lanes() const { return lanes_; }
    [[nodiscard]] unsigned lane_of(Event event) const { return lane_of_[event]; }

    // A bank is the lanes that one add covers. 512-bit adds lower some processors' clocks, so they
    // are the last choice.
    [[nodiscard]] unsigned bank_lanes() const {
        if (scheme_ == Scheme::avx || lanes_ <= 2) return 2;
        return lanes_ <= 4 * most_resident ? 4 : 8;
    }
    [[nodiscard]] unsigned banks() const { return (lanes_ + bank_lanes() - 1) / bank_lanes(); }

    // The first banks live in registers. The rest live in memory, and share one more register.
    [[nodiscard]] unsigned resident() const { return std::min(banks(), most_resident); }
    [[nodiscard]] unsigned borrowed() const { return std::min(banks(), most_borrowed); }
    [[nodiscard]] unsigned borrowed_register(unsigned index) const {
        return (scheme_ == Scheme::avx512 ? 31 : 15) - index;
    }

    [[nodiscard]] DecodeNeeds decode_needs() const {
        return {.events = events_, .low_vectors = scheme_ == Scheme::avx};
    }

private:
    Scheme scheme_;
    EventMask events_;
    EventMask watched_;
    unsigned lanes_ = 0;
    PerEvent<std::uint8_t> lane_of_;
};

}  // namespace tallis::translator
