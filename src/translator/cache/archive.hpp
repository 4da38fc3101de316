// Copies tables to or from a snapshot. Each owner lists its tables once, for every direction.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>

#include "translator/platform/mapping.hpp"

namespace tallis::translator {

// What is read may be torn, so every size is checked, and nothing else is looked at.
class Archive {
public:
    enum class Purpose : std::uint8_t {
        measure,
        save,
        prepare,  // asks for huge pages where loading will fill them, before any is touched
        load,
    };

    explicit Archive(Purpose purpose, std::span<std::byte> bytes = {})
        : purpose_{purpose}, bytes_{bytes} {}

    [[nodiscard]] bool is_good() const { return is_good_; }
    [[nodiscard]] std::size_t size() const { return used_; }

    // A snapshot with another value is of no use.
    void require(std::uint64_t value) {
        if (exchange(value) != value && purpose_ == Purpose::load) is_good_ = false;
    }

    // Of the memory in `room`, `size` bytes are used. Loading keeps those, which are the process's
    // own, and adds the rest. Returns the size from now on.
    std::size_t table(AddressRange room, std::size_t size) {
        const std::size_t stored = exchange(size);
        is_good_ = is_good_ && stored <= room.size() && stored >= size;
        std::byte* const place = take(stored);
        if (place == nullptr) return size;
        if (purpose_ == Purpose::save) std::memcpy(place, pointer_to(room.begin), size);
        if (purpose_ == Purpose::prepare) expect_to_fill(room, stored);
        if (purpose_ != Purpose::load) return size;
        const Address first_page = align_down(room.begin, page_size);
        kernel(SYS_madvise, first_page, room.begin + stored - first_page, MADV_POPULATE_WRITE);
        std::memcpy(pointer_to(room.begin + size), place + size, stored - size);
        return stored;
    }

    template <typename Element>
    void table(Pool<Element>& pool) {
        const Address begin = address_of(pool.begin());
        pool.resize(table({begin, begin + pool.capacity() * sizeof(Element)},
                          pool.size() * sizeof(Element)) /
                    sizeof(Element));
    }

private:
    std::byte* take(std::size_t size) {
        const std::size_t before = std::exchange(used_, used_ + size);
        if (purpose_ == Purpose::measure) return nullptr;
        is_good_ = is_good_ && used_ <= bytes_.size();
        return is_good_ ? bytes_.data() + before : nullptr;
    }

    // Returns what the snapshot has in its place.
    std::uint64_t exchange(std::uint64_t value) {
        std::byte* const place = take(sizeof value);
        if (place == nullptr) return value;
        if (purpose_ == Purpose::save) std::memcpy(place, &value, sizeof value);
        std::memcpy(&value, place, sizeof value);
        return value;
    }

    Purpose purpose_;
    std::span<std::byte> bytes_;
    std::size_t used_ = 0;
    bool is_good_ = true;
};

}  // namespace tallis::translator
