// Calls a handler after every 10,000 double-precision operations, as a sampling profiler would.
#include <tallis/tallis.hpp>

#include <iostream>
#include <numeric>
#include <vector>

int main() try {
    const std::vector<double> terms(100'000, 0.5);
    int samples = 0;
    void* last_address = nullptr;

    tallis::Counters counters{"PAPI_DP_OPS"};
    counters.on_overflow(0, 10'000, [&](const tallis::Overflow& overflow) {
        ++samples;
        last_address = overflow.address;
    });
    counters.start();
    const volatile double sum = std::accumulate(terms.begin(), terms.end(), 0.0);
    counters.stop();

    std::cout << counters.read()[0].value << " operations, " << samples << " samples, the last at "
              << last_address << "; the sum is " << sum << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
