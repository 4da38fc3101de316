// A string of bounded length, for code that may not use the heap.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <string_view>

namespace tallis::translator {

// Always ends in a zero byte. What does not fit is cut off.
template <std::size_t Capacity>
class Text {
public:
    Text() { characters_[0] = '\0'; }
    template <typename... Parts>
    explicit Text(const Parts&... parts) : Text{} {
        (append(parts), ...);
    }

    void append(std::string_view part) {
        size_ += part.copy(characters_.data() + size_, Capacity - 1 - size_);
        characters_[size_] = '\0';
    }
    void append(std::integral auto number) {
        std::array<char, 24> digits{};
        append(std::string_view{digits.data(),
                                std::to_chars(digits.begin(), digits.end(), number).ptr});
    }

    // Lets `write(buffer, capacity)` replace the text. It returns the length, or a negative error.
    template <typename Writer>
    long fill(Writer write) {
        const long result = write(characters_.data(), Capacity - 1);
        size_ = static_cast<std::size_t>(std::max(result, 0L));
        characters_[size_] = '\0';
        return result;
    }

    [[nodiscard]] const char* c_str() const { return characters_.data(); }
    [[nodiscard]] std::string_view view() const { return {characters_.data(), size_}; }

private:
    std::array<char, Capacity> characters_;
    std::size_t size_ = 0;
};

using Path = Text<4097>;

// Removes and returns the text up to the next separator, and drops the separator.
inline std::string_view take_field(std::string_view& text, char separator) {
    const std::string_view field = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(field.size() + 1, text.size()));
    return field;
}

// Zero if the text does not start with a number.
template <typename Number>
Number parse_number(std::string_view text, int base = 10) {
    Number number{};
    std::from_chars(text.data(), text.data() + text.size(), number, base);
    return number;
}

}  // namespace tallis::translator
