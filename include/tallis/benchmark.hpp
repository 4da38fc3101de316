// Counters for Google Benchmark, which leave its times as they are.
//
//     void sorting(benchmark::State& state) {
//         tallis::run_benchmark(state, {"instructions", "branches"}, [&] { sort(copy_of(input));
//         });
//     }
#pragma once

#include <benchmark/benchmark.h>
#include <tallis/tallis.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace tallis {

// Takes the place of the benchmark's loop. It times `work` uncounted, and then counts up to 1,000
// more calls. Each event becomes a counter, for one call, whose name holds its origin.
template <typename Work>
void run_benchmark(::benchmark::State& state, const std::vector<std::string>& events, Work&& work,
                   const Options& options = {}) {
    for ([[maybe_unused]] auto iteration : state) work();

    const auto calls = std::clamp<::benchmark::IterationCount>(state.iterations(), 1, 1000);
    try {
        Counters counters(events, options);
        counters.start();
        for (auto left = calls; left > 0; --left) work();
        counters.stop();
        for (const Reading& reading : counters.read()) {
            const std::string name = reading.name + '/' + std::string{name_of(reading.origin)} +
                                     (reading.perturbed ? "/perturbed" : "");
            state.counters[name] = {static_cast<double>(reading.value) / static_cast<double>(calls),
                                    ::benchmark::Counter::kAvgThreads};
        }
    } catch (const Error& error) {
        state.SkipWithError(error.what());
    }
}

}  // namespace tallis
