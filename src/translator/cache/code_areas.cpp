#include "translator/cache/code_areas.hpp"

#include <algorithm>

#include "translator/platform/digest.hpp"
#include "translator/platform/memory_map.hpp"
#include "translator/platform/program_memory.hpp"
#include "translator/profile/origins.hpp"
#include "translator/runtime/private_files.hpp"

namespace tallis::translator {

CodeArea CodeAreas::describe(const MappedArea& area, Address file_start) const {
    const bool anonymous = area.inode == 0 && area.name != "[vdso]";
    const bool in_memory_file =
        area.name.starts_with("/memfd:") || area.name.starts_with("/dev/shm/") ||
        (area.inode != 0 && std::ranges::count(writable_files_, area.inode) != 0);
    return {area.range,
            distrusts_all_ || area.writable || area.shared || in_memory_file ||
                (anonymous && !sees_every_call_),
            origins_ == nullptr ? 0 : origins_->add(area, file_start),
            anonymous ? 0 : digest_of_numbers(area.inode, area.offset, area.range.size())};
}

// A command first leaves its dynamic linker once the libraries are mapped. Reading the list of
// mappings for each of them would cost more than a short program's own work.
void CodeAreas::learn_libraries() {
    MemoryMap map;
    while (const std::optional<MappedArea> area = map.next()) {
        if (area->executable && area->readable && area->inode != 0 &&
            !area->range.overlaps(known_[0].range)) {
            known_.append(describe(*area, {}));
        }
    }
}

std::optional<CodeArea> CodeAreas::ask_kernel(Address address) const {
    MemoryMap map;
    if (!map.is_open()) {
        // No /proc, or no free descriptor. Checking the bytes on every run is right for any page.
        const Address page = align_down(address, page_size);
        return CodeArea{{page, page + page_size}, true};
    }
    MappedArea header;
    while (const std::optional<MappedArea> area = map.next()) {
        if (area->offset == 0 && !area->name.empty()) header = *area;
        if (area->range.end <= address) continue;
        if (!area->range.contains(address) || !area->executable) break;
        return describe(*area, header.inode == area->inode ? header.range.begin : Address{});
    }
    return std::nullopt;
}

std::optional<CodeArea> CodeAreas::find(Address address) {
    for (CodeArea& area : known_) {
        if (!area.range.contains(address)) continue;
        std::swap(area, known_[0]);  // the next search is most often for the same one
        return known_[0];
    }
    if (!is_readable(address, 1)) return std::nullopt;
    if (known_.size() == 1 && std::exchange(is_starting_, false) && origins_ == nullptr &&
        thread_count() == 1) {
        learn_libraries();
        return find(address);
    }
    std::optional<CodeArea> area;
    if (may_start_threads_) {
        with_private_files([&] { area = ask_kernel(address); });
    } else {
        area = ask_kernel(address);
    }
    if (area) {
        forget(area->range);
        known_.append(*area);
    }
    return area;
}

AddressRange CodeAreas::known_at(Address address) const {
    for (const CodeArea& area : known_) {
        if (area.range.contains(address)) return area.range;
    }
    return {};
}

bool CodeAreas::forget(AddressRange range) {
    if (range.begin >= range.end) return false;
    bool any = false;
    for (std::size_t index = known_.size(); index-- > 0;) {
        const CodeArea area = known_[index];
        if (!area.range.overlaps(range)) continue;
        any = true;
        known_[index] = known_[known_.size() - 1];
        known_.resize(known_.size() - 1);
        for (const AddressRange rest : {AddressRange{area.range.begin, range.begin},
                                        AddressRange{range.end, area.range.end}}) {
            if (rest.begin < rest.end) known_.append({rest, area.changeable, area.origin});
        }
    }
    return any;
}

}  // namespace tallis::translator
