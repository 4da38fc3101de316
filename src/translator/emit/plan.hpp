// Which events translated code counts, and in which lanes of which vector registers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "translator/decode/decoder.hpp"
#include "translator/decode/ticks.hpp"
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
    // Modelled events are kept after the lanes, where no emitted code reaches.
    static constexpr unsigned most_counts = most_lanes + 32;
    static_assert(most_lanes + models::measures.size() <= most_counts);

    static_assert(static_cast<unsigned>(Event::ticks) < most_lanes);

    explicit Plan(Scheme scheme, ProfileKind profile = ProfileKind::none)
        : scheme_{scheme}, profile_{profile} {}

    // An exact event stays for the life of the process. The modelled ones replace those before,
    // since they cost far more.
    void add(EventMask events);
    [[nodiscard]] bool has(EventMask events) const {
        return events_.covers(events) && (events_ & modelled_events) == (events & modelled_events);
    }
    void watch(EventMask events) { watched_ = events; }

    [[nodiscard]] Scheme scheme() const { return scheme_; }
    [[nodiscard]] EventMask events() const { return events_; }
    [[nodiscard]] EventMask watched() const { return watched_; }  // those that may overflow
    [[nodiscard]] unsigned lanes() const { return lanes_; }
    [[nodiscard]] bool has_lane(Event event) const { return in_lanes_.contains(event); }
    [[nodiscard]] unsigned lane_of(Event event) const { return lane_of_[event]; }

    [[nodiscard]] bool traces() const { return has_lane(Event::unfinished); }
    [[nodiscard]] bool writes_path() const { return has_lane(Event::path_bytes); }
    [[nodiscard]] bool writes_moves() const { return has_lane(Event::move_bytes); }
    [[nodiscard]] models::Needs models() const { return models_; }
    [[nodiscard]] ProfileKind profile() const { return profile_; }
    [[nodiscard]] unsigned move_lanes() const { return move_lanes_; }  // those that a move records

    // Calls `add(lane, amount)` for the event's own lane, and for that of what it costs.
    template <typename Add>
    void spread(Event event, int amount, Add add) const {
        if (has_lane(event)) add(lane_of_[event], amount);
        if (has_lane(Event::ticks)) add(lane_of_[Event::ticks], amount * ticks_for(event));
    }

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

    [[nodiscard]] bool keeps_runs_in_r10() const {
        return profile_ != ProfileKind::none && !models_.accesses();
    }

    [[nodiscard]] DecodeNeeds decode_needs() const {
        return {.events = in_lanes_, .low_vectors = scheme_ == Scheme::avx};
    }

private:
    void give_lanes(EventMask events);

    Scheme scheme_;
    ProfileKind profile_;
    EventMask events_;
    EventMask watched_;
    EventMask in_lanes_;
    EventMask ever_in_lanes_;
    models::Needs models_;
    unsigned lanes_ = 0;
    unsigned move_lanes_ = 0;
    PerEvent<std::uint8_t> lane_of_;
};

}  // namespace tallis::translator
