#include "translator/cache/snapshot_store.hpp"

#include <algorithm>

namespace tallis::translator {
namespace {

constexpr unsigned writer_bits = 14;
constexpr std::uint64_t most_writers = (1U << writer_bits) - 1;

}  // namespace

// Starting a lap ahead leaves position 0 to mean none.
SnapshotStore::SnapshotStore(std::uint64_t token, std::size_t capacity)
    : token_{token}, capacity_{capacity}, state_{(capacity + sizeof(Label)) << writer_bits} {}

// Entries are only hints: each snapshot has its own key.
SnapshotStore::Entry& SnapshotStore::entry_of(std::uint64_t key) {
    auto& set = sets_[key % sets_.size()];
    auto* const found = std::ranges::find_if(
        set, [&](const Entry& entry) { return entry.key == key || entry.key == 0; });
    return found != set.end() ? *found : set[key / sets_.size() % ways];
}

std::byte* SnapshotStore::at(std::uint64_t position) {
    return pointer_to<std::byte>(address_of(this) + ring_offset + position % capacity_);
}

SnapshotStore::Label& SnapshotStore::label_of(std::uint64_t position) {
    return *pointer_to<Label>(address_of(at(position - sizeof(Label))));
}

std::span<std::byte> SnapshotStore::bytes(Extent extent) {
    return {at(extent.position), extent.size};
}

bool SnapshotStore::is_intact(Extent extent) const {
    std::atomic_thread_fence(std::memory_order_acquire);
    return (state_ >> writer_bits) + sizeof(Label) <= extent.position + capacity_;
}

std::optional<SnapshotStore::Ticket> SnapshotStore::visit(std::uint64_t key) {
    Entry& entry = entry_of(key);
    if (entry.key.exchange(key) != key) return std::nullopt;
    Ticket ticket{key, entry.version, {}};
    if (const std::uint64_t position = entry.position; position != 0) {
        const Label label = label_of(position);
        if (label.key == key && is_intact({position, 0})) ticket.snapshot = {position, label.size};
    }
    return ticket;
}

bool SnapshotStore::claim(const Ticket& ticket, std::uint64_t work, std::uint64_t price) {
    Entry& entry = entry_of(ticket.key);
    std::uint32_t version = ticket.version;
    if (entry.version != version || (entry.work += work) < price ||
        !entry.version.compare_exchange_strong(version, version + 1)) {
        return false;
    }
    entry.work = 0;
    return true;
}

std::optional<SnapshotStore::Extent> SnapshotStore::begin_writing(std::size_t size) {
    const std::uint64_t room = sizeof(Label) + value_of(align_up(Address{size}, sizeof(Label)));
    if (room > capacity_ / 2) return std::nullopt;
    for (std::uint64_t state = state_;;) {
        const std::uint64_t writers = state & most_writers;
        std::uint64_t start = state >> writer_bits;
        if (writers == most_writers) return std::nullopt;
        if (start % capacity_ + room >= capacity_) {
            // A writer that was lapped would spoil the new lap. One that was killed looks the
            // same, and then the ring keeps what it has.
            if (writers != 0) return std::nullopt;
            start += capacity_ - start % capacity_;
        }
        if (state_.compare_exchange_weak(state, (start + room) << writer_bits | (writers + 1)))
            return Extent{start + sizeof(Label), size};
    }
}

void SnapshotStore::publish(std::uint64_t key, Extent extent) {
    label_of(extent.position) = {key, extent.size};
    entry_of(key).position = extent.position;
    --state_;
}

}  // namespace tallis::translator
