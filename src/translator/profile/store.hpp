// Shared memory in which all the processes of a job count by place in the code.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "translator/decode/instruction.hpp"
#include "translator/event.hpp"

namespace tallis::translator {

// Like the ledger, it needs no lock, and what is in it outlives any process. Processes share its
// files and blocks, so it grows with the code that ran, and not with how often that was loaded.
// Number 0 of anything is none, and is what a full store gives.
class ProfileStore {
public:
    struct File {
        std::atomic<std::uint32_t> is_ready;
        std::int32_t process;  // of anonymous code
        std::array<char, 4088> path;
    };

    // Instructions that run one after another. One with none names an address.
    struct Block {
        std::uint64_t offset;
        std::uint32_t file;
        std::uint32_t first_byte;
        std::uint32_t first_instruction;
        std::uint8_t size;
        std::uint8_t instructions;
    };

    // A function, as reached through one chain of calls. Its counts follow it.
    struct Frame {
        std::uint32_t parent;
        std::uint32_t site;   // the block that called
        std::uint32_t entry;  // the block that it called
        std::uint32_t function;
        std::uint32_t counted_in;  // itself, or the ancestor that a recursion comes back to
        bool is_first;             // no ancestor has its function
        std::uint32_t first_child;
        std::uint32_t next_sibling;
        std::uint64_t calls;
    };

    // What one thread at a time writes, so it needs no atomic adds.
    struct Sheet {
        std::uint32_t first_root;
        std::uint32_t next_frame;  // frames are taken in chunks
    };

    static ProfileStore* create(EventMask events, ProfileKind depth);
    static ProfileStore* attach(int identifier);
    void detach();

    [[nodiscard]] int identifier() const { return identifier_; }
    [[nodiscard]] EventMask events() const { return events_; }
    [[nodiscard]] ProfileKind depth() const { return depth_; }
    [[nodiscard]] unsigned columns() const { return columns_; }  // one for each event, in order
    [[nodiscard]] unsigned column_of(Event event) const;

    std::uint32_t add_file(std::string_view path, int process);
    std::uint32_t add_block(std::uint32_t file, std::uint64_t offset,
                            std::span<const std::uint8_t> code, std::size_t instructions);
    std::uint32_t add_frame(Sheet& sheet);
    [[nodiscard]] bool has_overflowed() const { return has_overflowed_; }
    void note_overflow() { has_overflowed_ = true; }

    [[nodiscard]] std::span<File> files() const;
    [[nodiscard]] std::span<Block> blocks() const;
    [[nodiscard]] std::span<const std::uint8_t> code_of(const Block& block) const;
    [[nodiscard]] std::uint32_t frame_count() const;
    [[nodiscard]] Frame& frame(std::uint32_t number) const {
        return *pointer_to<Frame>(part(frames_at_) + number * frame_size());
    }
    [[nodiscard]] std::uint64_t* counts_of(std::uint32_t frame_number) const {
        return pointer_to<std::uint64_t>(address_of(&frame(frame_number) + 1));
    }

    [[nodiscard]] std::uint32_t sheet_count() const { return sheets_; }
    [[nodiscard]] Sheet& sheet(std::uint32_t number) const;
    // How often each block was entered. A last sheet takes what belongs to none.
    [[nodiscard]] std::uint64_t* runs(std::uint32_t sheet_number) const;

    // What an instruction adds beyond what its bytes say. One more column has how often its block
    // was left just before it.
    [[nodiscard]] std::atomic<std::uint64_t>& extra(const Block& block, unsigned instruction,
                                                    unsigned column) const;

private:
    ProfileStore(EventMask events, ProfileKind depth, std::uint32_t sheets);

    [[nodiscard]] Address part(std::uint64_t offset) const { return address_of(this) + offset; }
    [[nodiscard]] std::uint64_t frame_size() const { return sizeof(Frame) + 8ULL * columns_; }
    std::uint32_t take(std::atomic<std::uint32_t>& used, std::size_t amount, std::uint32_t most);

    int identifier_ = 0;
    EventMask events_;
    ProfileKind depth_;
    unsigned columns_;
    std::uint32_t sheets_;
    std::uint64_t files_at_ = 0;
    std::uint64_t blocks_at_ = 0;
    std::uint64_t slots_at_ = 0;
    std::uint64_t bytes_at_ = 0;
    std::uint64_t extras_at_ = 0;
    std::uint64_t frames_at_ = 0;
    std::uint64_t sheets_at_ = 0;
    std::uint64_t runs_at_ = 0;
    std::uint64_t size_ = 0;

    alignas(64) std::atomic<std::uint32_t> files_used_ = 1;
    std::atomic<std::uint32_t> blocks_used_ = 1;
    std::atomic<std::uint32_t> bytes_used_ = 1;
    std::atomic<std::uint32_t> instructions_used_ = 64;  // room for what block 0 is given
    std::atomic<std::uint32_t> frames_used_ = 64;
    std::atomic<bool> has_overflowed_ = false;
};

// What one run of an instruction adds to an event, with cycles in ticks. Not taken, if it branches.
std::int64_t weight_of(const Instruction& instruction, Event event);
// What taking a conditional branch adds to that.
std::int64_t weight_of_taking(Event event);

}  // namespace tallis::translator
