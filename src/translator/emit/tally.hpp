// A small signed amount for each lane of a plan, known at translation time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "translator/emit/plan.hpp"

namespace tallis::translator {

// Most plans have a lane or two, so nothing here touches the unused ones.
class Tally {
public:
    Tally() = default;
    explicit Tally(const Plan& plan) : plan_{&plan}, size_{plan.lanes()} { clear(); }
    Tally(const Tally& other) { *this = other; }
    Tally& operator=(const Tally& other) {
        if (this == &other) return *this;
        plan_ = other.plan_;
        size_ = other.size_;
        for (unsigned lane = 0; lane < size_; ++lane) amounts_[lane] = other.amounts_[lane];
        return *this;
    }
    ~Tally() = default;

    [[nodiscard]] unsigned size() const { return size_; }
    std::int32_t& operator[](unsigned lane) { return amounts_[lane]; }
    std::int32_t operator[](unsigned lane) const { return amounts_[lane]; }
    [[nodiscard]] std::span<const std::int32_t> amounts() const { return {amounts_.data(), size_}; }

    void clear() {
        for (unsigned lane = 0; lane < size_; ++lane) amounts_[lane] = 0;
    }
    void add(Event event, std::int32_t amount) {
        plan_->spread(event, amount, [&](unsigned lane, int more) { amounts_[lane] += more; });
        if (event == Event::instructions && plan_->traces())
            amounts_[plan_->lane_of(Event::unfinished)] -= amount;
    }
    Tally& operator+=(const Weights& weights) {
        for (const Weight weight : weights) add(weight.event, weight.amount);
        return *this;
    }
    Tally& operator+=(const Tally& other) {
        for (unsigned lane = 0; lane < size_; ++lane) amounts_[lane] += other.amounts_[lane];
        return *this;
    }
    Tally& operator-=(const Tally& other) {
        for (unsigned lane = 0; lane < size_; ++lane) amounts_[lane] -= other.amounts_[lane];
        return *this;
    }

private:
    const Plan* plan_ = nullptr;
    unsigned size_ = 0;
    std::array<std::int32_t, Plan::most_lanes> amounts_;
};

}  // namespace tallis::translator
