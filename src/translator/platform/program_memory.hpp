// Reads and writes at addresses that the program gave us, which may be bad.
#pragma once

#include <cstring>
#include <optional>

#include "translator/platform/address.hpp"
#include "translator/platform/text.hpp"

namespace tallis::translator {

bool is_readable(Address address, std::size_t size);

// May overwrite the bytes. Grows the stack, as a store would.
bool prepare_to_write(Address address, std::size_t size);

template <typename Type>
std::optional<Type> read_from_program(Address address) {
    if (!is_readable(address, sizeof(Type))) return std::nullopt;
    Type value;
    std::memcpy(&value, pointer_to(address), sizeof(Type));
    return value;
}

template <typename Type>
bool write_to_program(Address address, const Type& value) {
    if (!prepare_to_write(address, sizeof(Type))) return false;
    std::memcpy(pointer_to(address), &value, sizeof(Type));
    return true;
}

// The string in place, or nothing if it is unreadable or longer than the limit.
std::optional<std::string_view> string_in_program(Address address, std::size_t limit);

}  // namespace tallis::translator
