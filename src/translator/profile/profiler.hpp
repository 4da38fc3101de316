// Turns the traces of one process's threads into counts in the job's store.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "models/core.hpp"
#include "translator/cache/code_areas.hpp"
#include "translator/profile/call_stack.hpp"
#include "translator/profile/origins.hpp"
#include "translator/profile/store.hpp"

namespace tallis::translator {

struct ThreadProfile {
    std::optional<std::uint32_t> sheet;
    CallStack calls;
    Mapping frames;  // the frame of each step of the trace in hand
};

class Profiler {
public:
    Profiler(ProfileStore& store, std::size_t most_stretches);

    [[nodiscard]] bool is_mapped() const;
    Origins& origins() { return origins_; }
    [[nodiscard]] const ProfileStore& store() const { return store_; }

    // These need the translator's lock. Each of the cache's stretches is added, in order.
    void clear();
    void add_stretch(std::span<const Instruction> instructions, const CodeArea& area);
    // Makes a thread count on the sheet of its record. False if there is no memory.
    [[nodiscard]] bool prepare(ThreadProfile& thread, std::size_t record);
    // For an instruction that the runtime has run, or with -1 taken back, and for what one adds
    // beyond its weights.
    void add_run(ThreadProfile& thread, const Instruction& instruction, const CodeArea& area,
                 Address stack, std::int64_t times);
    void add_extra(ThreadProfile& thread, const Instruction& instruction, const CodeArea& area,
                   Event event, std::int64_t amount);

    // Must come before the models see the trace.
    void add_trace(ThreadProfile& thread, const models::Trace& trace) const;

    // Puts what the models find at its place.
    // NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): this check overlooks `final`
    class Witness final : public models::Witness {
    public:
        Witness(const Profiler& profiler, const ThreadProfile& thread, const models::Trace& trace)
            : profiler_{profiler}, thread_{thread}, trace_{trace} {}
        void found(models::Finding finding, unsigned amount, Place place,
                   std::size_t index) override;

    private:
        const Profiler& profiler_;
        const ThreadProfile& thread_;
        const models::Trace& trace_;
        std::size_t step_ = 0;
        std::size_t words_before_step_ = 0;
    };

private:
    StepNote note_for(std::span<const Instruction> instructions, const CodeArea& area);
    template <unsigned fixed_columns>
    void follow_calls(ThreadProfile& thread, const models::Trace& trace) const;
    void add_taken_branches(const ThreadProfile& thread, const models::Trace& trace) const;
    void take_back_unfinished(ThreadProfile& thread, const models::Trace& trace) const;
    void add_at(const ThreadProfile& thread, const models::Trace& trace, std::size_t step,
                unsigned instruction, unsigned column, std::int64_t amount) const;

    ProfileStore& store_;
    EventMask events_;
    bool follows_calls_;
    bool counts_taken_ = false;
    Origins origins_{store_};
    Pool<StepNote> notes_;
    Pool<std::int32_t> weights_;  // for a call graph: a column for each event, for each stretch
};

}  // namespace tallis::translator
