#include "translator/profile/store.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "translator/decode/ticks.hpp"
#include "translator/platform/shared_memory.hpp"

namespace tallis::translator {
namespace {

constexpr std::uint32_t most_files = 1U << 16U;
constexpr std::uint32_t most_blocks = 1U << 23U;
constexpr std::uint32_t slot_count = 2 * most_blocks;
constexpr std::uint32_t most_instructions = 1U << 25U;
constexpr std::uint32_t most_bytes = 1U << 28U;
constexpr std::uint32_t most_frames = 1U << 25U;
constexpr std::uint32_t frames_in_chunk = 64;
constexpr std::uint32_t most_sheets = 2048;

// Neighbours in the code are neighbours in the table, which keeps a small program to a few pages.
std::uint32_t hash_of(std::uint32_t file, std::uint64_t offset) {
    constexpr unsigned neighbourhood_bits = 12;
    const std::uint64_t far =
        ((offset >> neighbourhood_bits) + (std::uint64_t{file} << 40U)) * 0x9e37'79b9'7f4a'7c15;
    return static_cast<std::uint32_t>((far >> 32U) + offset / 4);
}

// A JIT may put any number of blocks at one address, so those that find no slot near it go by
// their bytes.
class Probe {
public:
    Probe(std::uint32_t file, std::uint64_t offset, std::span<const std::uint8_t> code)
        : code_{code}, place_{hash_of(file, offset)} {}

    [[nodiscard]] std::uint32_t slot() const { return place_ % slot_count; }
    void advance() {
        constexpr unsigned near_tries = 32;
        ++place_;
        if (++tries_ != near_tries) return;
        std::uint64_t hash = place_;
        for (const std::uint8_t byte : code_)
            hash = (hash ^ hash >> 32U ^ byte) * 0x9e37'79b9'7f4a'7c15;
        place_ = static_cast<std::uint32_t>(hash * 0x9e37'79b9'7f4a'7c15 >> 32U);
    }

private:
    std::span<const std::uint8_t> code_;
    std::uint32_t place_;
    unsigned tries_ = 0;
};

}  // namespace

ProfileStore::ProfileStore(EventMask events, ProfileKind depth, std::uint32_t sheets)
    : events_{events}, depth_{depth}, columns_{events.size()}, sheets_{sheets}, size_{page_size} {
    const auto place = [&](std::uint64_t bytes) {
        return std::exchange(size_, value_of(align_up(Address{size_ + bytes}, page_size)));
    };
    files_at_ = place(most_files * sizeof(File));
    blocks_at_ = place(most_blocks * sizeof(Block));
    slots_at_ = place(slot_count * sizeof(std::uint32_t));
    bytes_at_ = place(most_bytes + page_size);
    extras_at_ = place((most_instructions + page_size) * sizeof(std::uint64_t) * (columns_ + 1));
    frames_at_ = place((depth == ProfileKind::calls ? most_frames : 1) * frame_size());
    sheets_at_ = place((sheets + 1) * sizeof(Sheet));
    runs_at_ = place((sheets + 1ULL) * most_blocks * sizeof(std::uint64_t));
}

// Nearly all of it is never touched. A system that limits address space gets fewer sheets.
ProfileStore* ProfileStore::create(EventMask events, ProfileKind depth) {
    for (std::uint32_t sheets = most_sheets; sheets != 0; sheets /= 4) {
        const auto [identifier, memory] = create_shared(ProfileStore{events, depth, sheets}.size_);
        if (memory == nullptr) continue;
        auto* store = new (memory) ProfileStore{events, depth, sheets};
        store->identifier_ = identifier;
        return store;
    }
    return nullptr;
}

ProfileStore* ProfileStore::attach(int identifier) {
    return static_cast<ProfileStore*>(attach_shared(identifier));
}

void ProfileStore::detach() {
    detach_shared(this);
}

unsigned ProfileStore::column_of(Event event) const {
    return (events_ & EventMask::range(Event::instructions, static_cast<std::size_t>(event)))
        .size();
}

std::uint32_t ProfileStore::take(std::atomic<std::uint32_t>& used, std::size_t amount,
                                 std::uint32_t most) {
    std::uint32_t first = used;
    do {
        if (first + amount > most) {
            note_overflow();
            return 0;
        }
    } while (!used.compare_exchange_weak(first, first + static_cast<std::uint32_t>(amount)));
    return first;
}

std::span<ProfileStore::File> ProfileStore::files() const {
    return {pointer_to<File>(part(files_at_)), std::min(files_used_.load(), most_files)};
}

std::span<ProfileStore::Block> ProfileStore::blocks() const {
    return {pointer_to<Block>(part(blocks_at_)), std::min(blocks_used_.load(), most_blocks)};
}

std::span<const std::uint8_t> ProfileStore::code_of(const Block& block) const {
    return {pointer_to(part(bytes_at_) + block.first_byte % most_bytes), block.size};
}

std::uint32_t ProfileStore::frame_count() const {
    return std::min(frames_used_.load(), most_frames);
}

ProfileStore::Sheet& ProfileStore::sheet(std::uint32_t number) const {
    return pointer_to<Sheet>(part(sheets_at_))[number];
}

std::uint64_t* ProfileStore::runs(std::uint32_t sheet_number) const {
    return pointer_to<std::uint64_t>(part(runs_at_)) + std::uint64_t{sheet_number} * most_blocks;
}

std::atomic<std::uint64_t>& ProfileStore::extra(const Block& block, unsigned instruction,
                                                unsigned column) const {
    const std::uint64_t row = block.first_instruction % most_instructions + instruction;
    return pointer_to<std::atomic<std::uint64_t>>(part(extras_at_))[row * (columns_ + 1) + column];
}

// Two processes that race may each add the same one, which does no harm.
std::uint32_t ProfileStore::add_file(std::string_view path, int process) {
    path = path.substr(0, sizeof(File::path) - 1);
    for (const File& file : files()) {
        if (file.is_ready != 0 && file.process == process && file.path.data() == path)
            return static_cast<std::uint32_t>(&file - files().data());
    }
    const std::uint32_t number = take(files_used_, 1, most_files);
    if (number == 0) return 0;
    File& file = files()[number];
    file.process = process;
    std::ranges::copy(path, file.path.begin());
    file.is_ready = 1;
    return number;
}

std::uint32_t ProfileStore::add_block(std::uint32_t file, std::uint64_t offset,
                                      std::span<const std::uint8_t> code,
                                      std::size_t instructions) {
    auto* const slots = pointer_to<std::atomic<std::uint32_t>>(part(slots_at_));
    auto* const all = pointer_to<Block>(part(blocks_at_));
    Probe probe{file, offset, code};
    for (; const std::uint32_t number = slots[probe.slot()]; probe.advance()) {
        const Block& block = all[number % most_blocks];
        if (block.offset == offset && block.file == file &&
            std::ranges::equal(code_of(block), code))
            return number;
    }

    const Block added{offset,
                      file,
                      take(bytes_used_, code.size(), most_bytes),
                      take(instructions_used_, instructions, most_instructions),
                      static_cast<std::uint8_t>(code.size()),
                      static_cast<std::uint8_t>(instructions)};
    if (added.first_byte == 0 || added.first_instruction == 0) return 0;
    const std::uint32_t number = take(blocks_used_, 1, most_blocks);
    if (number == 0) return 0;
    std::ranges::copy(code, pointer_to(part(bytes_at_) + added.first_byte));
    all[number] = added;
    for (std::uint32_t none = 0; !slots[probe.slot()].compare_exchange_strong(none, number);
         none = 0) {
        probe.advance();
    }
    return number;
}

std::uint32_t ProfileStore::add_frame(Sheet& sheet) {
    if (sheet.next_frame % frames_in_chunk == 0)
        sheet.next_frame = take(frames_used_, frames_in_chunk, most_frames);
    return sheet.next_frame == 0 ? 0 : sheet.next_frame++;
}

std::int64_t weight_of(const Instruction& instruction, Event event) {
    std::int64_t sum = 0;
    for (const Weight weight : instruction.weights) {
        if (weight.event == event) sum += weight.amount;
        if (event == modelled_cycles) sum += std::int64_t{weight.amount} * ticks_for(weight.event);
    }
    return sum;
}

std::int64_t weight_of_taking(Event event) {
    if (event == modelled_cycles) return ticks_for(Event::taken_branches);
    return int{event == Event::taken_branches} - int{event == Event::not_taken_branches};
}

}  // namespace tallis::translator
