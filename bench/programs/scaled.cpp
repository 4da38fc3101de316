// Does one kind of thing any number of times, to show how the cost of counting grows with it.
#include <pthread.h>
#include <sys/mman.h>

#include <tallis/tallis.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t page = 4096;
constexpr std::size_t function_size = 16;

std::uint8_t* map_pages(std::size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc{};
    return static_cast<std::uint8_t*>(memory);
}

// Fills the memory with x86-64 functions, and calls each.
void write_and_run(std::uint8_t* memory, std::size_t bytes) {
    // test rsp, rsp; jnz +1; nop; ret
    constexpr std::array<std::uint8_t, 7> code{0x48, 0x85, 0xe4, 0x75, 0x01, 0x90, 0xc3};
    mprotect(memory, bytes, PROT_READ | PROT_WRITE);
    for (std::size_t offset = 0; offset < bytes; offset += function_size)
        std::ranges::copy(code, memory + offset);
    mprotect(memory, bytes, PROT_READ | PROT_EXEC);
    for (std::size_t offset = 0; offset < bytes; offset += function_size)
        reinterpret_cast<void (*)()>(memory + offset)();
}

void functions(std::size_t count) {
    write_and_run(map_pages(count * function_size), count * function_size);
}

void rewrites(std::size_t count) {
    std::uint8_t* memory = map_pages(page);
    for (std::size_t round = 0; round < count; ++round) write_and_run(memory, page / 4);
}

void mappings(std::size_t count) {
    for (std::size_t round = 0; round < count; ++round)
        write_and_run(map_pages(2 * page), function_size);
}

void threads(std::size_t count) {
    pthread_barrier_t all_alive;  // std::latch would spin
    pthread_barrier_init(&all_alive, nullptr, static_cast<unsigned>(count));
    std::vector<std::jthread> started;
    started.reserve(count);
    while (started.size() < count) started.emplace_back([&] { pthread_barrier_wait(&all_alive); });
}

void regions(std::size_t count) {
    for (std::size_t index = 0; index < count; ++index)
        const tallis::Region region{std::to_string(index).c_str()};
}

}  // namespace

int main(int argc, char** argv) try {
    const std::map<std::string, void (*)(std::size_t)> kinds{{"functions", functions},
                                                             {"rewrites", rewrites},
                                                             {"mappings", mappings},
                                                             {"threads", threads},
                                                             {"regions", regions}};
    if (argc != 3 || !kinds.contains(argv[1])) {
        std::cerr << "usage: scaled functions|rewrites|mappings|threads|regions COUNT\n";
        return 2;
    }
    kinds.at(argv[1])(std::stoul(argv[2]));
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
