// Shared memory in which a job's processes leave snapshots of their code caches for later ones.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "translator/platform/address.hpp"

namespace tallis::translator {

// The identifier alone may be another segment's, after the job or in another namespace.
struct SnapshotStoreName {
    int identifier = -1;
    unsigned creator = 0;  // the user, which nobody else can feign as they can the token
    std::uint64_t token = 0;
};

// A ring, where new snapshots overwrite the oldest. Nobody waits for anybody, since any process may
// be killed. It starts as zeros, and pages cost nothing until they are written.
class SnapshotStore {
public:
    static constexpr std::size_t default_capacity = std::size_t{256} << 20U;

    // A place in the ring, counted over all laps.
    struct Extent {
        std::uint64_t position = 0;
        std::uint64_t size = 0;
    };

    // What a launch has found.
    struct Ticket {
        std::uint64_t key = 0;
        std::uint32_t version = 0;
        Extent snapshot;  // empty without one
    };

    SnapshotStore(std::uint64_t token, std::size_t capacity);
    static constexpr std::size_t size_for(std::size_t capacity);
    [[nodiscard]] std::uint64_t token() const { return token_; }

    // Nothing the first time that a key is seen: most programs run only once.
    std::optional<Ticket> visit(std::uint64_t key);

    // They may be overwritten at any time, so a copy is good only if they are intact afterwards.
    [[nodiscard]] std::span<std::byte> bytes(Extent extent);
    [[nodiscard]] bool is_intact(Extent extent) const;

    // The launches that found one snapshot add up the `work` that it did not save them. The one
    // that brings it to the `price` of a new snapshot may replace it.
    bool claim(const Ticket& ticket, std::uint64_t work, std::uint64_t price);
    void withdraw(std::uint64_t key) { entry_of(key).position = 0; }
    std::optional<Extent> begin_writing(std::size_t size);
    void publish(std::uint64_t key, Extent extent);

private:
    struct Entry {
        std::atomic<std::uint64_t> key;
        std::atomic<std::uint64_t> position;
        std::atomic<std::uint32_t> version;
        std::atomic<std::uint64_t> work;
    };

    struct alignas(64) Label {
        std::uint64_t key = 0;
        std::uint64_t size = 0;
    };

    static constexpr std::size_t ways = 4;
    static constexpr std::size_t ring_offset = huge_page_size;

    Entry& entry_of(std::uint64_t key);
    [[nodiscard]] std::byte* at(std::uint64_t position);
    [[nodiscard]] Label& label_of(std::uint64_t position);

    std::uint64_t token_;
    std::uint64_t capacity_;
    std::atomic<std::uint64_t> state_;  // the next free position, above the number of writers
    union {                             // so that constructing touches none of them
        std::array<std::array<Entry, ways>, 1024> sets_;
    };
};

constexpr std::size_t SnapshotStore::size_for(std::size_t capacity) {
    static_assert(sizeof(SnapshotStore) <= ring_offset);
    return ring_offset + capacity;
}

}  // namespace tallis::translator
