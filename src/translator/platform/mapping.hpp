// The translator's own memory, which never comes from the program's heap.
#pragma once

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <span>
#include <utility>

#include "translator/platform/address.hpp"
#include "translator/platform/kernel.hpp"

namespace tallis::translator {

// Zeroed pages, which cost nothing until they are touched.
class Mapping {
public:
    Mapping() = default;
    explicit Mapping(std::size_t size, int protection = PROT_READ | PROT_WRITE, Address hint = {});
    explicit Mapping(AddressRange mapped) : range_{mapped} {}

    // For a table that lasts as long as the process, and is mostly never touched.
    static Mapping reserve(std::size_t size, int protection = PROT_READ | PROT_WRITE,
                           Address hint = {});

    Mapping(Mapping&& other) noexcept : range_{other.release()} {}
    Mapping& operator=(Mapping&& other) noexcept {
        std::swap(range_, other.range_);
        return *this;
    }
    ~Mapping() {
        if (is_mapped()) kernel(SYS_munmap, range_.begin, range_.size());
    }

    [[nodiscard]] bool is_mapped() const { return range_.size() != 0; }
    [[nodiscard]] AddressRange range() const { return range_; }
    template <typename Type = std::uint8_t>
    [[nodiscard]] Type* data() const {
        return pointer_to<Type>(range_.begin);
    }

    // Small programs stay within the first `small_part` bytes, and never pay for clearing a huge
    // page.
    void use_huge_pages_after(std::size_t small_part) const {
        if (small_part >= range_.size()) return;
        kernel(SYS_madvise, range_.begin + small_part, range_.size() - small_part, MADV_HUGEPAGE);
    }
    void zero() const;
    AddressRange release() { return std::exchange(range_, {}); }

private:
    AddressRange range_;
};

std::span<const AddressRange> reserves();

// Asks for huge pages wherever the first `size` bytes of `room` will take enough small ones.
void expect_to_fill(AddressRange room, std::size_t size);

// An array that never moves, so other threads may read it while one thread appends.
template <typename Element>
class Pool {
public:
    explicit Pool(std::size_t capacity)
        : memory_{Mapping::reserve(capacity * sizeof(std::array<Element, 1>))},
          capacity_{capacity} {}

    [[nodiscard]] bool is_mapped() const { return memory_.is_mapped(); }
    [[nodiscard]] std::uint32_t size() const { return size_.load(std::memory_order_acquire); }
    [[nodiscard]] std::size_t capacity() const { return capacity_; }
    [[nodiscard]] std::size_t room() const { return capacity_ - size(); }
    [[nodiscard]] Element* begin() const { return memory_.data<Element>(); }
    [[nodiscard]] Element* end() const { return begin() + size(); }
    Element& operator[](std::size_t index) const { return begin()[index]; }

    Element& append(const Element& element) {
        if (room() == 0) die("an internal table overflowed");
        Element& added = *end() = element;
        resize(size() + 1);
        return added;
    }
    void resize(std::size_t size) {
        size_.store(static_cast<std::uint32_t>(size), std::memory_order_release);
    }

private:
    Mapping memory_;
    std::size_t capacity_;
    std::atomic<std::uint32_t> size_ = 0;
};

}  // namespace tallis::translator
