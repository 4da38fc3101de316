#include "translator/profile/reader.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "models/prices.hpp"
#include "translator/decode/shape_cache.hpp"

namespace tallis::translator {
namespace {

// The program can write the store, so no number in it is trusted as an index.
class Reader {
    using Block = ProfileStore::Block;

public:
    Reader(const ProfileStore& store, std::span<const Event> order) : store_{store}, order_{order} {
        for (const Event event : order) columns_.push_back(store.column_of(event));
        if (!decoder_->is_mapped()) throw std::bad_alloc{};
        decoder_->clear();
        profile.events = order.size();
        for (const ProfileStore::File& file : store.files()) {
            profile.files.push_back(
                {{file.path.data(), strnlen(file.path.data(), file.path.size())}, file.process});
        }
    }

    void add_places(std::size_t sheets) {
        std::vector<std::uint64_t> runs(blocks_.size());
        for (std::uint32_t sheet = 0; sheet < sheets && sheet <= store_.sheet_count(); ++sheet)
            std::transform(runs.begin(), runs.end(), store_.runs(sheet), runs.begin(), std::plus{});
        for (std::size_t number = 1; number < blocks_.size(); ++number)
            if (runs[number] != 0) add_places_of(blocks_[number], runs[number]);
    }

    void add_frames() {
        std::vector<std::uint32_t> numbers(store_.frame_count(), core::CallFrame::no_parent);
        profile.frames.reserve(numbers.size());
        profile.frame_counts.reserve(numbers.size() * columns_.size());
        for (std::uint32_t number = 1; number < numbers.size(); ++number) {
            const ProfileStore::Frame& frame = store_.frame(number);
            if (frame.counted_in == 0) continue;
            numbers[number] = static_cast<std::uint32_t>(profile.frames.size());
            const Block& site = block(frame.site);
            profile.frames.push_back(
                {frame.parent < number ? numbers[frame.parent] : core::CallFrame::no_parent,
                 frame.site == 0 ? core::CodePlace{} : place_in(site, site.offset + site.size - 1),
                 place_in(block(frame.entry), block(frame.entry).offset), frame.calls});
            for (const unsigned column : columns_)
                profile.frame_counts.push_back(store_.counts_of(number)[column]);
        }
    }

    core::Profile profile;

private:
    [[nodiscard]] const Block& block(std::uint32_t number) const {
        return blocks_[number < blocks_.size() ? number : 0];
    }
    [[nodiscard]] core::CodePlace place_in(const Block& block, std::uint64_t offset) const {
        return {block.file < profile.files.size() ? block.file : 0, offset};
    }

    void add_places_of(const Block& block, std::uint64_t runs) {
        std::vector<std::uint64_t>& counts = profile.place_counts;
        // Whatever follows the block in the store only saves the decoder from a short read.
        const std::span code{store_.code_of(block).data(), block.size + sizeof(Instruction::bytes)};
        Instruction instruction;
        for (unsigned index = 0, done = 0; index < block.instructions && done < block.size;
             ++index) {
            decoder_->decode(Address{block.offset + done}, code.subspan(done), needs_, instruction);
            done += instruction.length;
            runs -= store_.extra(block, index, store_.columns());
            bool any = false;
            for (std::size_t event = 0; event < order_.size(); ++event) {
                counts.push_back(
                    runs * static_cast<std::uint64_t>(weight_of(instruction, order_[event])) +
                    store_.extra(block, index, columns_[event]));
                any = any || counts.back() != 0;
            }
            if (any) {
                profile.places.push_back(place_in(block, value_of(instruction.address)));
            } else {
                counts.resize(counts.size() - order_.size());
            }
        }
    }

    const ProfileStore& store_;
    std::span<const Event> order_;
    std::span<const Block> blocks_ = store_.blocks();
    std::vector<unsigned> columns_;
    std::unique_ptr<ShapeCache> decoder_ = std::make_unique<ShapeCache>();
    DecodeNeeds needs_{.events = store_.events() | (store_.events().contains(modelled_cycles)
                                                        ? EventMask{Event::ticks}
                                                        : EventMask{})};
};

// Each fraction of a cycle is carried to the next item, and each thread has dropped its last one.
void round_to_cycles(std::vector<std::uint64_t>& counts, std::size_t first, std::size_t stride,
                     std::uint64_t total) {
    std::uint64_t ticks = 0;
    for (std::size_t index = first; index < counts.size(); index += stride) {
        ticks += counts[index];
        counts[index] = std::min(ticks / models::price::ticks_in_cycle, total);
        total -= counts[index];
        ticks %= models::price::ticks_in_cycle;
    }
}

}  // namespace

core::Profile read_profile(const ProfileStore& store, std::span<const Event> order,
                           std::size_t sheets, const Counts& totals) {
    Reader reader{store, order};
    reader.add_places(sheets);
    if (store.depth() == ProfileKind::calls) reader.add_frames();
    core::Profile& profile = reader.profile;
    for (std::size_t event = 0; event < order.size(); ++event) {
        if (order[event] != modelled_cycles) continue;
        for (std::vector<std::uint64_t>* counts : {&profile.place_counts, &profile.frame_counts})
            round_to_cycles(*counts, event, order.size(), totals[modelled_cycles]);
    }
    return std::move(profile);
}

}  // namespace tallis::translator
