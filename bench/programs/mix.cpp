// A benchmark of everyday C++: sorting, an ordered map, and virtual calls.
#include <algorithm>
#include <cstdint>
#include <iostream>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace {

using Numbers = std::vector<std::uint64_t>;

class Step {
public:
    Step() = default;
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    virtual ~Step() = default;
    [[nodiscard]] virtual std::uint64_t apply(std::uint64_t value) const = 0;
};

template <unsigned Shift>
class ShiftStep final : public Step {
public:
    [[nodiscard]] std::uint64_t apply(std::uint64_t value) const override {
        return (value ^ value >> Shift) + Shift;
    }
};

std::unique_ptr<Step> make_step(std::uint64_t choice) {
    switch (choice % 4) {
        case 0: return std::make_unique<ShiftStep<3>>();
        case 1: return std::make_unique<ShiftStep<7>>();
        case 2: return std::make_unique<ShiftStep<13>>();
        default: return std::make_unique<ShiftStep<29>>();
    }
}

std::uint64_t median(Numbers numbers) {
    std::sort(numbers.begin(), numbers.end());
    return numbers[numbers.size() / 2];
}

std::uint64_t weigh_histogram(const Numbers& numbers) {
    std::map<std::uint64_t, std::uint64_t> histogram;
    for (const std::uint64_t number : numbers) ++histogram[number % 20'000];
    std::uint64_t weight = 0;
    for (const auto& [bucket, count] : histogram) weight += bucket * count;
    return weight;
}

std::uint64_t run_steps(const Numbers& numbers) {
    std::vector<std::unique_ptr<Step>> steps(1000);
    std::transform(numbers.begin(), numbers.begin() + 1000, steps.begin(), make_step);
    std::uint64_t value = 1;
    for (int round = 0; round < 5000; ++round) {
        for (const auto& step : steps) value = step->apply(value);
    }
    return value;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: mix ROUNDS\n";
        return 2;
    }
    for (auto round = std::stoul(argv[1]); round > 0; --round) {
        Numbers numbers(300'000);
        std::generate(numbers.begin(), numbers.end(), std::mt19937_64{round});
        std::cout << median(numbers) << ' ' << weigh_histogram(numbers) << ' ' << run_steps(numbers)
                  << '\n';
    }
}
