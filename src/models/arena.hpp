// Hands out zeroed memory that the caller owns, since the models may not use the heap.
#pragma once

#include <cstddef>

namespace tallis::models {

// Over null, it only adds up the sizes.
class Arena {
public:
    explicit Arena(std::byte* memory) : memory_{memory} {}

    template <typename Element>
    Element* take(std::size_t count) {
        constexpr std::size_t alignment = 64;
        const std::size_t start = used_;
        used_ += (count * sizeof(Element) + alignment - 1) / alignment * alignment;
        return memory_ == nullptr ? nullptr : reinterpret_cast<Element*>(memory_ + start);
    }
    [[nodiscard]] std::size_t used() const { return used_; }

private:
    std::byte* memory_;
    std::size_t used_ = 0;
};

}  // namespace tallis::models
