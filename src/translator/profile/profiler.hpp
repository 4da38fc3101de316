// Turns the traces of one process's threads into counts in the job's store.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "models/core.hpp"
#include "translator/cache/code_areas.hpp"
#include "translator/emit/plan.hpp"
#include "translator/profile/call_stack.hpp"
#include "translator/profile/origins.hpp"
#include "translator/profile/store.hpp"

namespace tallis::translator {

using Lanes = std::span<const std::uint64_t>;

struct ThreadProfile {
    std::optional<std::uint32_t> sheet;
    CallStack calls;
    std::array<std::uint64_t, Plan::most_lanes> lanes_at_entry;  // into the cache
};

// Translated code counts the runs of each block itself. This adds all else.
class Profiler {
public:
    Profiler(ProfileStore& store, const Plan& plan, std::size_t most_stretches);

    [[nodiscard]] bool is_mapped() const;
    [[nodiscard]] bool is_nearly_full() const;
    Origins& origins() { return origins_; }
    [[nodiscard]] const ProfileStore& store() const { return store_; }

    // These need the translator's lock. With a path, each of the cache's stretches is added as a
    // block, in order.
    void clear();
    std::uint32_t add_block(std::span<const Instruction> instructions, const CodeArea& area);
    // `pending` is what the counters lack once the branch has run.
    std::uint32_t add_departure(Departure departure, std::span<const std::int32_t> pending);
    PlaceNote note_at(Address address, const CodeArea& area);
    // Or the code between two functions.
    AddressRange function_around(Address address, const CodeArea& area);

    // Makes a thread count on the sheet of its record. False if there is no memory.
    [[nodiscard]] bool prepare(ThreadProfile& thread, std::size_t record);
    // For an instruction that the runtime has run, or with -1 taken back, and for what one adds
    // beyond its weights.
    void add_run(ThreadProfile& thread, const Instruction& instruction, const CodeArea& area,
                 Address stack, std::int64_t times);
    void add_extra(ThreadProfile& thread, const Instruction& instruction, const CodeArea& area,
                   Event event, std::int64_t amount);

    // These are for a thread that has just left the cache, and come before the models.
    void take_back(std::uint32_t block, std::uint64_t unfinished) const;
    void add_taken_branches(const models::Trace& trace, bool took_last) const;
    void follow_calls(ThreadProfile& thread, const Moves& moves, Lanes lanes) const;

    // Puts what the models find at its place.
    // NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): this check overlooks `final`
    class Witness final : public models::Witness {
    public:
        Witness(const Profiler& profiler, const ThreadProfile& thread, const models::Trace& trace,
                const Moves& moves)
            : profiler_{profiler}, thread_{thread}, trace_{trace}, moves_{moves} {}

        void found(models::Finding finding, unsigned amount, const Where& where) override;

    private:
        std::size_t step_of_word(std::size_t index);
        [[nodiscard]] std::uint32_t frame_at(std::size_t step) const;

        const Profiler& profiler_;
        const ThreadProfile& thread_;
        const models::Trace& trace_;
        const Moves& moves_;
        std::size_t step_ = 0;
        std::size_t words_before_step_ = 0;
    };

private:
    std::uint32_t block_for(std::span<const Instruction> instructions, const CodeArea& area);
    // Nothing for an event that the models alone find.
    [[nodiscard]] std::optional<unsigned> lane_of(Event event) const;
    [[nodiscard]] std::uint64_t count_at(const Move& move, unsigned lane) const;
    [[nodiscard]] unsigned last_instruction_of(const models::Trace& trace, std::size_t step) const;
    [[nodiscard]] std::atomic<std::uint64_t>& extra_at(const models::Trace& trace, std::size_t step,
                                                       unsigned instruction, unsigned column) const;

    ProfileStore& store_;
    const Plan& plan_;
    EventMask events_;
    Event first_event_;
    bool follows_calls_;
    Origins origins_{store_};
    Pool<std::uint32_t> blocks_;  // of each stretch
    Pool<Departure> departures_;
    Pool<std::int32_t> pending_;  // in each lane, for each departure
};

}  // namespace tallis::translator
