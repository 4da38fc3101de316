// A program whose costs are known. EXTRA adds rounds to one function.
#include <cstdio>
#include <cstdlib>

#ifndef EXTRA
#define EXTRA 0
#endif

namespace shop {

volatile unsigned sink;

[[gnu::always_inline]] inline unsigned scramble(unsigned value) {
    return (value * 2654435761U >> 7U ^ value) * 40503U + (value >> 3U) * 77U;  // hottest
}

[[gnu::noipa]] void checksum(int rounds) {
    for (int round = 0; round < rounds; ++round) {
        const unsigned mixed = scramble(sink);  // inlines
        sink = mixed;
    }
}

template <typename Number>
[[gnu::noipa]] void restock(Number rounds) {
    for (Number round = 0; round < rounds + EXTRA; ++round) sink = sink + 1;
}

[[gnu::noipa]] void descend(int depth) {
    if (depth > 0) descend(depth - 1);
    checksum(100);
    sink = 0;
}

}  // namespace shop

int main(int count, char** words) {
    const int orders = count > 1 ? std::atoi(words[1]) : 10;
    for (int order = 0; order < orders; ++order) {
        shop::checksum(100'000);  // calls
        shop::restock(50'000L);
    }
    shop::descend(50);
    std::puts("sold");
    if (count > 2) std::abort();
}
