// A benchmark of calls and returns: the recursive Fibonacci function.
#include <cstdint>
#include <future>
#include <iostream>
#include <string>
#include <vector>

namespace {

[[gnu::noinline]] std::uint64_t fibonacci(unsigned long n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 2) {
        std::cerr << "usage: fib N...  (each in a thread of its own)\n";
        return 2;
    }
    std::vector<std::future<std::uint64_t>> others;
    for (int index = 2; index < argc; ++index) {
        others.push_back(std::async(std::launch::async, fibonacci, std::stoul(argv[index])));
    }
    std::cout << fibonacci(std::stoul(argv[1])) << '\n';
    for (auto& other : others) std::cout << other.get() << '\n';
}
