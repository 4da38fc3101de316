// System V memory, which takes up none of the program's descriptors, and goes with its last user.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

namespace tallis::translator {

// Its identifier and its address, which is null on failure. Pages cost nothing until touched.
std::pair<int, void*> create_shared(std::size_t size);
void* attach_shared(int identifier);
void detach_shared(const void* address);

// For bytes that are about to be written. Each small page would cost each reader a fault.
void gather_into_huge_pages(std::span<std::byte> bytes);

// 0 if the caller cannot reach it.
std::size_t size_of_shared(int identifier);
[[nodiscard]] bool is_shared_by(int identifier, unsigned creator, std::size_t size);
// Its creator keeps access.
void hand_shared_to(int identifier, unsigned user);

}  // namespace tallis::translator
