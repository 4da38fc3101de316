#include "translator/profile/profiler.hpp"

#include <algorithm>

namespace tallis::translator {

using models::Stretch;
using models::Trace;

namespace {

// What gives the first column. What only the models find has no lane, and `unfinished` is 0 at
// every move.
Event first_lane_event(EventMask events) {
    if (!(events & exact_events).empty()) return *events.begin();
    return events.contains(modelled_cycles) ? Event::ticks : Event::unfinished;
}

}  // namespace

Profiler::Profiler(ProfileStore& store, const Plan& plan, std::size_t most_stretches)
    : store_{store},
      plan_{plan},
      events_{store.events()},
      first_event_{first_lane_event(events_)},
      follows_calls_{store.depth() == ProfileKind::calls},
      blocks_{most_stretches},
      departures_{follows_calls_ ? most_stretches : 1},
      // The lanes also hold three cursors and `unfinished`.
      pending_{departures_.capacity() * (store.columns() + 4)} {}

bool Profiler::is_mapped() const {
    return origins_.is_mapped() && blocks_.is_mapped() && departures_.is_mapped() &&
           pending_.is_mapped();
}

bool Profiler::is_nearly_full() const {
    constexpr std::size_t more_than_a_fragment_has = 1024;
    return follows_calls_ && departures_.room() < more_than_a_fragment_has;
}

void Profiler::clear() {
    origins_.clear();
    blocks_.resize(0);
    departures_.resize(0);
    pending_.resize(0);
}

std::uint32_t Profiler::block_for(std::span<const Instruction> instructions, const CodeArea& area) {
    std::array<std::uint8_t, Stretch::most_bytes> code;
    std::uint8_t* end = code.data();
    for (const Instruction& instruction : instructions)
        end = std::ranges::copy(instruction.code(), end).out;
    const Origin origin = origins_[area.origin];
    return store_.add_block(origin.file, origin.offset_of(instructions.front().address),
                            {code.data(), end}, instructions.size());
}

std::uint32_t Profiler::add_block(std::span<const Instruction> instructions, const CodeArea& area) {
    const std::uint32_t block = block_for(instructions, area);
    if (plan_.writes_path()) blocks_.append(block);
    return block;
}

std::uint32_t Profiler::add_departure(Departure departure, std::span<const std::int32_t> pending) {
    departure.first_pending = pending[plan_.lane_of(first_event_)];
    for (const std::int32_t amount : pending.first(plan_.move_lanes())) pending_.append(amount);
    departures_.append(departure);
    return departures_.size() - 1;
}

AddressRange Profiler::function_around(Address address, const CodeArea& area) {
    return origins_[area.origin].functions.extent_around(address).range;
}

PlaceNote Profiler::note_at(Address address, const CodeArea& area) {
    const Origin origin = origins_[area.origin];
    const auto name = [&](Address place) {
        return store_.add_block(origin.file, origin.offset_of(place), {}, 0);
    };
    const auto [range, is_function] = origin.functions.extent_around(address);
    return {name(address),
            is_function ? name(range.begin) | (range.begin == address ? PlaceNote::opens : 0) : 0};
}

bool Profiler::prepare(ThreadProfile& thread, std::size_t record) {
    if (record >= store_.sheet_count()) store_.note_overflow();
    const auto sheet =
        static_cast<std::uint32_t>(std::min<std::size_t>(record, store_.sheet_count()));
    if (thread.sheet == sheet) return true;
    if (follows_calls_ && (sheet == store_.sheet_count() || !thread.calls.use_sheet(store_, sheet)))
        return false;
    thread.sheet = sheet;
    return true;
}

void Profiler::add_run(ThreadProfile& thread, const Instruction& instruction, const CodeArea& area,
                       Address stack, std::int64_t times) {
    if (instruction.length == 0) return;
    const std::uint32_t block = block_for({&instruction, 1}, area);
    store_.runs(*thread.sheet)[block] += static_cast<std::uint64_t>(times);
    if (!follows_calls_) return;
    CallStack& calls = thread.calls;
    if (times > 0)
        calls.move_to(note_at(instruction.address, area), static_cast<std::uint32_t>(stack));
    calls.latest = {block, times > 0 ? PlaceNote::traits_of(instruction) : 0};
    std::uint64_t* count = store_.counts_of(calls.frame());
    for (const Event event : events_)
        *count++ += static_cast<std::uint64_t>(times * weight_of(instruction, event));
}

void Profiler::add_extra(ThreadProfile& thread, const Instruction& instruction,
                         const CodeArea& area, Event event, std::int64_t amount) {
    if (!events_.contains(event)) return;
    const unsigned column = store_.column_of(event);
    const std::uint32_t block = block_for({&instruction, 1}, area);
    store_.extra(store_.blocks()[block], 0, column) += static_cast<std::uint64_t>(amount);
    if (follows_calls_)
        store_.counts_of(thread.calls.frame())[column] += static_cast<std::uint64_t>(amount);
}

void Profiler::take_back(std::uint32_t block, std::uint64_t unfinished) const {
    if (block == 0 || unfinished == 0) return;
    const ProfileStore::Block& left = store_.blocks()[block];
    ++store_.extra(left, static_cast<unsigned>(left.instructions - unfinished), store_.columns());
}

std::atomic<std::uint64_t>& Profiler::extra_at(const Trace& trace, std::size_t step,
                                               unsigned instruction, unsigned column) const {
    return store_.extra(store_.blocks()[blocks_[trace.path[step]]], instruction, column);
}

unsigned Profiler::last_instruction_of(const Trace& trace, std::size_t step) const {
    return store_.blocks()[blocks_[trace.path[step]]].instructions - 1U;
}

void Profiler::add_taken_branches(const Trace& trace, bool took_last) const {
    for (const Event event : events_) {
        const auto amount = static_cast<std::uint64_t>(weight_of_taking(event));
        const unsigned column = store_.column_of(event);
        for (std::size_t step = 0; amount != 0 && step < trace.steps; ++step) {
            const bool is_last = step + 1 == trace.steps;
            if (is_last && !trace.last) break;
            const Stretch& stretch = is_last ? *trace.last : trace.stretch(step);
            const std::uint64_t next = is_last ? trace.next : trace.stretch(step + 1).start();
            if (stretch.ending() == models::Ending::conditional &&
                (took_last || next != stretch.end()))
                extra_at(trace, step, last_instruction_of(trace, step), column) += amount;
        }
    }
}

std::optional<unsigned> Profiler::lane_of(Event event) const {
    if (event == modelled_cycles) event = Event::ticks;
    return plan_.has_lane(event) ? std::optional{plan_.lane_of(event)} : std::nullopt;
}

std::uint64_t Profiler::count_at(const Move& move, unsigned lane) const {
    return move.lane(lane) + static_cast<std::uint64_t>(
                                 pending_[std::size_t{move.departure} * plan_.move_lanes() + lane]);
}

// One event is the usual case, and is shared out while the moves are followed.
void Profiler::follow_calls(ThreadProfile& thread, const Moves& moves, Lanes lanes) const {
    const unsigned first = plan_.lane_of(first_event_);
    std::uint64_t count =
        thread.calls.follow(moves, departures_.begin(), first, thread.lanes_at_entry[first]);
    for (const Event event : events_) {
        const std::optional lane = lane_of(event);
        if (!lane) continue;
        const unsigned column = store_.column_of(event);
        if (column != 0) count = thread.lanes_at_entry[*lane];
        for (std::size_t offset = 0; column != 0 && offset != moves.bytes; offset += moves.stride) {
            const Move& move = moves.at(offset);
            const std::uint64_t reached = count_at(move, *lane);
            store_.counts_of(move.frame_before())[column] +=
                reached - std::exchange(count, reached);
        }
        store_.counts_of(thread.calls.frame())[column] += lanes[*lane] - count;
    }
}

std::size_t Profiler::Witness::step_of_word(std::size_t index) {
    while (index < words_before_step_) words_before_step_ -= trace_.stretch(--step_).words();
    while (index >= words_before_step_ + trace_.stretch(step_).words() && step_ + 1 < trace_.steps)
        words_before_step_ += trace_.stretch(step_++).words();
    return step_;
}

// A move has the path's cursor among its lanes.
std::uint32_t Profiler::Witness::frame_at(std::size_t step) const {
    const unsigned lane = profiler_.plan_.lane_of(Event::path_bytes);
    std::size_t earlier = 0;
    for (std::size_t later = moves_.bytes / moves_.stride; earlier != later;) {
        const std::size_t middle = (earlier + later) / 2;
        if (Address{profiler_.count_at(moves_.at(middle * moves_.stride), lane)} >
            address_of(trace_.path + step)) {
            later = middle;
        } else {
            earlier = middle + 1;
        }
    }
    const std::size_t offset = earlier * moves_.stride;
    return offset == moves_.bytes ? thread_.calls.frame() : moves_.at(offset).frame_before();
}

void Profiler::Witness::found(models::Finding finding, unsigned amount, const Where& where) {
    std::size_t step = where.place == Place::word ? step_of_word(where.index) : where.index;
    const std::uint64_t branch_end = trace_.stretch(step).end() - where.bytes_back;
    while (step != 0 && trace_.stretch(step).start() >= branch_end) --step;
    unsigned instruction =
        where.place == Place::start ? 0 : profiler_.last_instruction_of(trace_, step);
    if (where.place == Place::word) {
        instruction = std::min(
            instruction,
            static_cast<unsigned>(trace_.words[where.index] >> models::access::instruction_shift));
    }
    unsigned column = (profiler_.events_ & exact_events).size();
    for (const Event event : profiler_.events_& modelled_events) {
        if ((measure_of(event).sum & models::any_of(finding)) != 0) {
            profiler_.extra_at(trace_, step, instruction, column) += amount;
            if (profiler_.follows_calls_)
                profiler_.store_.counts_of(frame_at(step))[column] += amount;
        }
        ++column;
    }
}

}  // namespace tallis::translator
