#include <tallis/tallis.hpp>

#include <algorithm>
#include <iostream>
#include <vector>

int main() try {
    std::vector<int> numbers(100'000);
    std::generate(numbers.begin(), numbers.end(), std::rand);

    tallis::Counters counters{"instructions", "branches", "page-faults"};
    counters.start();
    std::sort(numbers.begin(), numbers.end());
    counters.stop();

    for (const tallis::Reading& reading : counters.read())
        std::cout << reading.name << ' ' << reading.value << ' ' << reading.origin << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
