// Budgets for GoogleTest. They count exactly, so the runner's speed and load do not matter.
//
//     TALLIS_EXPECT_BUDGET("instructions", 50'000, parse(text));
//     EXPECT_TRUE(tallis::within_budget({{"loads", 900}, {"system-calls", 0}}, [&] { parse(text);
//     }));
#pragma once

#include <gtest/gtest.h>
#include <tallis/tallis.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tallis {

struct Budget {
    std::string event;
    std::int64_t most = 0;
};

// Runs `work` once. It fails if a count is above its budget, incomplete or not to be had.
template <typename Work>
::testing::AssertionResult within_budget(const std::vector<Budget>& budgets, Work&& work,
                                         Options options = {}) {
    std::vector<std::string> events;
    events.reserve(budgets.size());
    for (const Budget& budget : budgets) events.push_back(budget.event);
    options.method = Method::exact;
    std::optional<Counters> made;
    try {
        made.emplace(events, options);
    } catch (const Error& error) {
        return ::testing::AssertionFailure() << error.what();
    }
    if (made->size() != budgets.size() || budgets.empty())
        return ::testing::AssertionFailure()
               << "give one event in each budget, and at least one budget";

    tallis_set* const set = made->handle();
    tallis_start(set);
    work();
    tallis_stop(set);

    bool holds = true;
    ::testing::Message account;
    const std::vector<Reading> readings = made->read().partial();
    for (std::size_t index = 0; index < readings.size(); ++index) {
        const Reading& reading = readings[index];
        const std::int64_t most = budgets[index].most;
        account << (index == 0 ? "" : "; ") << reading.name;
        if (reading.incomplete)
            account << " is incomplete: " << reading.missed;
        else if (reading.perturbed)
            account << " is perturbed by exact counting, so it cannot have a budget";
        else
            account << " is " << reading.value << " (" << name_of(reading.origin) << "), "
                    << (reading.value > most ? "over" : "within") << " its budget of " << most;
        holds = holds && !reading.incomplete && !reading.perturbed && reading.value <= most;
    }
    return ::testing::AssertionResult{holds} << account;
}

}  // namespace tallis

#define TALLIS_EXPECT_BUDGET(event, most, ...) \
    EXPECT_TRUE(::tallis::within_budget({{event, most}}, [&] { __VA_ARGS__; }))
#define TALLIS_ASSERT_BUDGET(event, most, ...) \
    ASSERT_TRUE(::tallis::within_budget({{event, most}}, [&] { __VA_ARGS__; }))
