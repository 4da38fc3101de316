// A benchmark of calls and returns: the recursive Fibonacci function.
#include <cstdint>
#include <iostream>
#include <string>

namespace {

// NOLINTNEXTLINE(misc-no-recursion): the recursion is the benchmark.
[[gnu::noinline]] std::uint64_t fibonacci(unsigned long n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: fib N\n";
        return 2;
    }
    std::cout << fibonacci(std::stoul(argv[1])) << '\n';
}
