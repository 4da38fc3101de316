// Prints the core's frequency in hertz, from a chain of multiplies of three cycles each.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <ctime>

int main() {
    constexpr long rounds = 20'000'000;
    std::clock_t best = 0;
    for (int attempt = 0; attempt < 10; ++attempt) {
        std::uint64_t product = 3;
        const std::clock_t start = std::clock();
        for (long round = 0; round < rounds; ++round) {
            product *= product;
            asm volatile("" : "+r"(product));
        }
        const std::clock_t spent = std::clock() - start;
        best = attempt == 0 ? spent : std::min(best, spent);
    }
    std::printf("%.0f\n", 3.0 * rounds * CLOCKS_PER_SEC / static_cast<double>(best));
}
