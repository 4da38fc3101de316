// The ring that a job's snapshots share, and the copying to and from it.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <new>
#include <vector>

#include "translator/cache/archive.hpp"
#include "translator/cache/snapshot_store.hpp"
#include "translator/platform/shared_memory.hpp"

namespace tallis::translator {
namespace {

class Ring {
public:
    static constexpr std::size_t capacity = 4096;

    SnapshotStore* operator->() const { return store_; }

    void finish(std::uint64_t key, SnapshotStore::Extent extent, std::uint8_t filling) {
        std::ranges::fill(store_->bytes(extent), std::byte{filling});
        store_->publish(key, extent);
    }
    bool write(std::uint64_t key, std::size_t size, std::uint8_t filling) {
        store_->visit(key);
        const std::optional extent = store_->begin_writing(size);
        if (extent) finish(key, *extent, filling);
        return extent.has_value();
    }
    SnapshotStore::Ticket ticket(std::uint64_t key) {
        return store_->visit(key).value_or(SnapshotStore::Ticket{});
    }

private:
    Mapping memory_{SnapshotStore::size_for(capacity)};
    SnapshotStore* store_ = new (memory_.data()) SnapshotStore{1, capacity};
};

TEST(SnapshotStore, OnlyNotesAFirstVisit) {
    const Ring ring;
    EXPECT_FALSE(ring->visit(7));
    EXPECT_TRUE(ring->visit(7));
}

TEST(SnapshotStore, LetsOneReplaceASnapshotOnceThatPays) {
    Ring ring;
    ring->visit(7);
    const SnapshotStore::Ticket first = ring.ticket(7);
    const SnapshotStore::Ticket second = ring.ticket(7);
    EXPECT_FALSE(ring->claim(first, 6, 10));
    EXPECT_TRUE(ring->claim(second, 6, 10));
    EXPECT_FALSE(ring->claim(first, 60, 10));
    EXPECT_FALSE(ring->claim(ring.ticket(7), 6, 10));
    EXPECT_TRUE(ring->claim(ring.ticket(7), 6, 10));
}

TEST(SnapshotStore, KeepsWhatItHasAfterAWriterIsKilled) {
    Ring ring;
    ASSERT_TRUE(ring.write(7, 1000, 1));
    ASSERT_TRUE(ring->begin_writing(1000));
    EXPECT_TRUE(ring.write(8, 1000, 2));
    EXPECT_FALSE(ring.write(9, 1000, 3));
    EXPECT_EQ(ring.ticket(7).snapshot.size, 1000U);
}

// Each write ends some steps after it begins, and each reader holds on to what it has found.
RC_GTEST_PROP(SnapshotStore, CallsNothingIntactThatWasOverwritten, ()) {
    struct Copy {
        std::uint64_t key = 0;
        SnapshotStore::Extent extent;
        std::uint8_t filling = 0;
    };
    Ring ring;
    std::vector<Copy> writing;
    std::vector<Copy> found;
    for (std::uint8_t step = 1; step < 60; ++step) {
        const auto key = *rc::gen::inRange<std::uint64_t>(1, 5);
        ring->visit(key);
        if (const std::optional extent = ring->begin_writing(*rc::gen::inRange(1U, 2100U)))
            writing.push_back({key, *extent, step});
        while (!writing.empty() && *rc::gen::arbitrary<bool>()) {
            const Copy done = writing.back();
            writing.pop_back();
            ring.finish(done.key, done.extent, done.filling);
            RC_ASSERT(ring.ticket(done.key).snapshot.position == done.extent.position);
            found.push_back(done);
        }
        for (const Copy& copy : found) {
            const std::span bytes = ring->bytes(copy.extent);
            const auto same = std::ranges::count(bytes, std::byte{copy.filling});
            RC_ASSERT(!ring->is_intact(copy.extent) || same == std::ssize(bytes));
        }
    }
}

RC_GTEST_PROP(Archive, LoadsWhatWasSavedAfterWhatIsThere, (const std::vector<int>& numbers)) {
    Pool<int> saved{numbers.size() + 1};
    Pool<int> loaded{numbers.size() + 1};
    saved.append(1);
    loaded.append(2);
    for (const int number : numbers) saved.append(number);
    Archive measured{Archive::Purpose::measure};
    measured.table(saved);
    std::vector<std::byte> bytes(measured.size());
    Archive{Archive::Purpose::save, bytes}.table(saved);
    Archive{Archive::Purpose::load, bytes}.table(loaded);
    RC_ASSERT(loaded[0] == 2);
    RC_ASSERT(std::vector(loaded.begin() + 1, loaded.end()) == numbers);
}

RC_GTEST_PROP(Archive, TakesAnyBytes, (std::vector<std::uint64_t> words)) {
    Pool<std::uint8_t> loaded{16};
    if (!words.empty() && *rc::gen::arbitrary<bool>()) words[0] %= 32;
    Archive archive{Archive::Purpose::load, std::as_writable_bytes(std::span{words})};
    archive.table(loaded);
    const bool fits = !words.empty() && words[0] <= std::min<std::size_t>(16, 8 * words.size() - 8);
    RC_ASSERT(archive.is_good() == fits);
    RC_ASSERT(loaded.size() == (fits ? words[0] : 0));
}

TEST(SharedMemory, IsKnownByItsCreatorAndSize) {
    const auto [identifier, memory] = create_shared(page_size);
    ASSERT_NE(memory, nullptr);
    EXPECT_TRUE(is_shared_by(identifier, geteuid(), page_size));
    EXPECT_FALSE(is_shared_by(identifier, geteuid(), 2 * page_size));
    hand_shared_to(identifier, geteuid() + 1);  // anyone may give a segment to root
    EXPECT_FALSE(is_shared_by(identifier, geteuid() + 1, page_size));
    detach_shared(memory);
}

}  // namespace
}  // namespace tallis::translator
