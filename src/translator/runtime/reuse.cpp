#include "translator/runtime/reuse.hpp"

#include <chrono>
#include <new>

#include "translator/platform/digest.hpp"
#include "translator/platform/shared_memory.hpp"

namespace tallis::translator {
namespace {

constexpr std::size_t snapshot_store_size =
    SnapshotStore::size_for(SnapshotStore::default_capacity);

// Saving costs about what translating this share of the code does.
constexpr std::uint64_t saving_share = 12;
constexpr std::uint64_t tolerable_spoiled_share = 4;

std::uint64_t digest_of_file(const struct stat& file) {
    return digest_of_numbers(file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec,
                             file.st_mtim.tv_nsec);
}

Mapping attach_store(const SnapshotStoreName& name) {
    if (!is_shared_by(name.identifier, name.creator, snapshot_store_size)) return {};
    const Address begin = address_of(attach_shared(name.identifier));
    if (begin == Address{}) return {};
    Mapping store{AddressRange{begin, begin + snapshot_store_size}};
    return store.data<SnapshotStore>()->token() == name.token ? std::move(store) : Mapping{};
}

}  // namespace

const SnapshotStore* create_snapshot_store(SnapshotStoreName& name) {
    const auto [identifier, memory] = create_shared(snapshot_store_size);
    if (memory == nullptr) return nullptr;
    name = {identifier, static_cast<unsigned>(kernel(SYS_geteuid)),
            to_word(std::chrono::steady_clock::now().time_since_epoch().count())};
    return new (memory) SnapshotStore{name.token, SnapshotStore::default_capacity};
}

void Reuse::transfer(Archive& archive) {
    cache_.transfer(archive);
    modules_.transfer(archive);
}

void Reuse::look_up(const SnapshotStoreName& name, const struct stat& file, EventMask events) {
    if (name.identifier < 0 || !(events & modelled_events).empty()) return;
    name_ = name;
    Mapping attached = attach_store(name);
    if (!attached.is_mapped()) return;
    SnapshotStore& store = *attached.data<SnapshotStore>();
    // Tallis may be upgraded in mid-job, and translated code knows its translator's layout.
    struct stat launcher {};
    kernel(SYS_stat, "/proc/self/exe", &launcher);
    ticket_ = store.visit(digest_of_numbers(digest_of_file(file), digest_of_file(launcher),
                                            events.words()[0], events.words()[1]));
    if (!ticket_ || ticket_->snapshot.size == 0) return;
    Archive archive{Archive::Purpose::prepare, store.bytes(ticket_->snapshot)};
    transfer(archive);
    store_ = std::move(attached);
}

bool Reuse::load() {
    if (!ticket_) return true;
    if (const Mapping attached = std::move(store_); attached.is_mapped()) {
        SnapshotStore& store = *attached.data<SnapshotStore>();
        Archive archive{Archive::Purpose::load, store.bytes(ticket_->snapshot)};
        transfer(archive);
        if (!archive.is_good() || !store.is_intact(ticket_->snapshot)) return false;
    }
    modules_.start();
    return true;
}

void Reuse::save() {
    if (!ticket_ || !may_save_ || !modules_.is_recording()) return;
    const Modules::Weight weight = modules_.weight();
    if (weight.fresh == 0) return;
    forgo_saving();
    const SnapshotStore::Ticket ticket = *ticket_;
    const Mapping attached = attach_store(name_);
    if (!attached.is_mapped()) return;
    SnapshotStore& store = *attached.data<SnapshotStore>();
    if (!store.claim(ticket, weight.fresh, weight.whole / saving_share)) return;
    // Nothing leaves a snapshot, so the next run starts afresh.
    if (weight.spoiled * tolerable_spoiled_share > weight.whole) return store.withdraw(ticket.key);

    Archive measured{Archive::Purpose::measure};
    transfer(measured);
    const std::optional extent = store.begin_writing(measured.size());
    if (!extent) return;
    const std::span bytes = store.bytes(*extent);
    gather_into_huge_pages(bytes);
    Archive archive{Archive::Purpose::save, bytes};
    transfer(archive);
    store.publish(ticket.key, *extent);
}

}  // namespace tallis::translator
