// A list with room for its worst case, of which only what is used is ever touched.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <type_traits>

namespace tallis::translator {

template <typename Element, std::size_t Capacity>
class ScratchList {
public:
    static_assert(std::is_trivially_destructible_v<Element>);

    ScratchList() {}  // NOLINT(modernize-use-equals-default): that would be deleted

    void clear() { size_ = 0; }
    Element& append(const Element& element) {
        return *std::construct_at(&items_[size_++], element);
    }
    [[nodiscard]] const Element* begin() const { return items_.data(); }
    [[nodiscard]] const Element* end() const { return begin() + size_; }

private:
    std::size_t size_ = 0;
    union {
        std::array<Element, Capacity> items_;
    };
};

}  // namespace tallis::translator
