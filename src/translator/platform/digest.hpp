// A 64-bit hash of bytes, which every process of a job computes alike.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "translator/platform/address.hpp"
#include "translator/platform/kernel.hpp"

namespace tallis::translator {

inline std::uint64_t digest_of(std::span<const std::uint8_t> bytes) {
    return std::hash<std::string_view>{}(
        {pointer_to<char>(address_of(bytes.data())), bytes.size()});
}

template <typename... Numbers>
std::uint64_t digest_of_numbers(Numbers... numbers) {
    const std::array words{to_word(numbers)...};
    return digest_of({pointer_to(address_of(words.data())), sizeof words});
}

}  // namespace tallis::translator
