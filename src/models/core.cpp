#include "models/core.hpp"

#include <cstring>

#include "models/caches.hpp"
#include "models/predictor.hpp"
#include "models/prices.hpp"

namespace tallis::models {

using Place = Witness::Place;

namespace {

Finding finding_for(Finding first, Request request) {
    return static_cast<Finding>(unsigned{first} + request);
}

constexpr std::uint64_t tick = FirstCache::tick;

Finding miss_of(Ending ending) {
    if (ending == Ending::conditional) return conditional_miss;
    return ending == Ending::near_return ? return_miss : indirect_miss;
}

std::int64_t scattered_offset(std::span<const std::uint64_t> group, std::uint64_t element) {
    const auto* indexes = reinterpret_cast<const std::byte*>(&group[2]);
    std::int32_t narrow = 0;
    std::int64_t index = 0;
    if ((group[0] >> 8U & 0xffU) == sizeof narrow) {
        std::memcpy(&narrow, indexes + element * sizeof narrow, sizeof narrow);
        index = narrow;
    } else {
        std::memcpy(&index, indexes + element * sizeof index, sizeof index);
    }
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(index) * (group[0] >> 16U & 0xffU));
}

}  // namespace

// A first level, with the time that orders its lines.
struct Core::Front {
    std::uint64_t now;
    FirstCache cache;
};

// It must wait for the accesses before it, as the lower levels hold both code and data.
struct Core::CodeMiss {
    std::uint64_t line;
    std::uint32_t words_before;
    std::uint16_t step;
    Witness::Place place;
};

// Where a leg ends.
struct Core::Turn {
    std::uint32_t end;
    std::uint32_t next;
    std::uint16_t step;
    Ending ending;
};

struct Core::Tables {
    Predictor::Course course;
    std::uint64_t expected_start;           // of the next trace
    std::uint64_t running_line;             // of code
    std::array<std::uint64_t, 64> streams;  // the latest miss in each of some pages
    Front l1i;
    Front l1d;
    Front itlb;
    Front dtlb;
    LowerCache l2;
    LowerCache l3;
    Predictor predictor;
    std::array<Turn, most_steps> turns;
    std::array<CodeMiss, 2 * most_steps> code_misses;
};

Core::Core(const Geometry& geometry, Needs needs, Arena& arena)
    : needs_{needs}, tables_{arena.take<Tables>(1)} {
    const LowerCache l2{geometry.l2, arena};
    const LowerCache l3{geometry.l3, arena};
    if (tables_ == nullptr) return;
    tables_->l2 = l2;
    tables_->l3 = l3;
    tables_->l1i.cache.set_shape(geometry.l1i);
    tables_->l1d.cache.set_shape(geometry.l1d);
    tables_->itlb.cache.set_shape(geometry.itlb);
    tables_->dtlb.cache.set_shape(geometry.dtlb);
}

inline void Core::note(Finding finding, unsigned amount, const Where& where) {
    findings_[finding] += amount;
    if (witness_ != nullptr) [[unlikely]]
        witness_->found(finding, amount, where);
}

inline bool Core::continues_stream(std::uint64_t line) {
    const std::uint64_t page = line >> (page_bits - line_bits);
    return line - std::exchange(tables_->streams[page % tables_->streams.size()], line) + 1 <= 2;
}

[[gnu::always_inline]] inline void Core::go_lower(Request request, std::uint64_t line,
                                                  const Where& where) {
    note(finding_for(l1_load_miss, request), 1, where);
    if (!needs_.lower_caches) return;
    unsigned levels_missed = 1;
    if (!tables_->l2.touch(line)) {
        note(finding_for(l2_load_miss, request), 1, where);
        ++levels_missed;
        if (!tables_->l3.touch(line)) {
            note(finding_for(l3_load_miss, request), 1, where);
            ++levels_missed;
        }
    }
    if (!needs_.stalls) return;
    const bool is_hidden = continues_stream(line) || request == store;
    const price::ByLevel& prices =
        is_hidden ? price::hidden_miss : (request == code ? price::code_miss : price::load_miss);
    note(stall, static_cast<unsigned>(prices[levels_missed - 1]), where);
}

[[gnu::noinline]] void Core::pass_down_code_misses(std::size_t words_done) {
    for (; next_code_miss_ != code_misses_end_ && next_code_miss_->words_before <= words_done;
         ++next_code_miss_)
        go_lower(code, next_code_miss_->line, {next_code_miss_->place, next_code_miss_->step});
}

template <Core::Unit unit>
[[gnu::noinline]] void Core::fetch(std::uint64_t line, std::uint64_t now, std::size_t step,
                                   std::uint32_t words_before) {
    if ((unit == Unit::tlb ? tables_->itlb : tables_->l1i).cache.touch(line, now)) return;
    const auto index = static_cast<std::uint16_t>(step);
    const Place place =
        line == trace_->stretch(step).start >> bits_of(unit) ? Place::start : Place::end;
    if constexpr (unit == Unit::tlb) {
        note(tlb_code_miss, 1, {place, index});
    } else {
        *code_misses_end_++ = {line, words_before, index, place};
    }
}

// Each step does the same, whatever it holds, as the host could not foresee a branch on that.
template <Core::Unit unit, bool lists_turns>
[[gnu::noinline]] std::span<const Core::Turn> Core::follow_path() {
    Tables& tables = *tables_;
    Front& front = unit == Unit::tlb ? tables.itlb : tables.l1i;
    std::uint64_t now = front.now;
    std::uint32_t words = 0;
    std::size_t step = 0;
    Turn* turn = tables.turns.data();
    const auto touch = [&](std::uint64_t address) __attribute__((always_inline)) {
        const std::uint64_t line = address >> bits_of(unit);
        if (!front.cache.hits_guess(line, line, now += tick)) fetch<unit>(line, now, step, words);
    };
    const auto visit = [&](const Stretch& stretch, std::uint64_t next)
        __attribute__((always_inline)) {
        const std::uint64_t end = stretch.end();
        if constexpr (lists_turns) {
            const Ending ending = stretch.ending;
            *turn = {static_cast<std::uint32_t>(end), static_cast<std::uint32_t>(next),
                     static_cast<std::uint16_t>(step), ending};
            const bool is_taken = ((next ^ end) | static_cast<unsigned>(ending) /
                                                      static_cast<unsigned>(Ending::jump)) != 0;
            turn += static_cast<std::size_t>(is_taken);
        }
        if constexpr (unit != Unit::none) {
            touch(stretch.start);
            touch(end - 1);
            words += stretch.words;
        }
    };
    const Stretch* const table = trace_->table;
    const std::uint32_t* const path = trace_->path;
    const Stretch* stretch = &table[*path];
    for (const std::size_t last = trace_->steps - 1; step != last; ++step) {
        const Stretch* const next = &table[path[step + 1]];
        visit(*stretch, next->start);
        stretch = next;
    }
    if (trace_->last.size != 0) visit(trace_->last, trace_->next);
    front.now = now;
    return {tables.turns.data(), turn};
}

void Core::count_fetches() {
    for (std::size_t step = 0; step < trace_->steps; ++step) {
        const Stretch& stretch = step + 1 == trace_->steps ? trace_->last : trace_->stretch(step);
        if (stretch.size == 0) break;
        for (const std::uint64_t line :
             {stretch.start >> line_bits, (stretch.end() - 1) >> line_bits})
            findings_[code_fetch] += std::exchange(tables_->running_line, line) != line ? 1 : 0;
    }
}

[[gnu::noinline]] void Core::mispredict(const Turn& turn, std::uint32_t start,
                                        std::uint64_t history, bool is_wrong_return) {
    const auto missed = [&](Ending ending, std::uint32_t end) {
        const Where where{Place::branch, turn.step, turn.end - end};
        note(miss_of(ending), 1, where);
        note(stall, price::misprediction, where);
    };
    tables_->predictor.resolve({start, turn.end, turn.next, turn.ending}, history, missed);
    if (is_wrong_return) missed(turn.ending, turn.end);
}

[[gnu::noinline]] void Core::predict(std::span<const Turn> turns) {
    Tables& tables = *tables_;
    Predictor& predictor = tables.predictor;
    Predictor::Course course = tables.course;
    // What the runtime ran in between is one instruction, unless the thread has gone elsewhere.
    constexpr std::uint64_t longest_gap = 15;
    if (const std::uint64_t start = trace_->stretch(0).start;
        start - std::exchange(tables.expected_start, trace_->next) > longest_gap) {
        course.start = static_cast<std::uint32_t>(start);
    }
    for (const Turn& turn : turns) {
        const Leg leg{course.start, turn.end, turn.next, turn.ending};
        const std::uint32_t return_error = predictor.return_error(leg, course);
        if ((predictor.doubt_about(leg, course.history) | return_error) != 0) [[unlikely]]
            mispredict(turn, leg.start, course.history, return_error != 0);
        course.follow({0, turn.end, turn.next});
    }
    tables.course = course;
}

template <Core::Unit unit>
[[gnu::always_inline]] inline void Core::touch_bytes(std::uint64_t word, std::uint64_t address,
                                                     std::uint64_t size, std::size_t index) {
    Front& front = unit == Unit::tlb ? tables_->dtlb : tables_->l1d;
    const Request request = access::is_store(word) ? store : load;
    address &= access::address_mask;
    const std::uint64_t last = (address + size - 1) >> bits_of(unit);
    for (std::uint64_t line = address >> bits_of(unit); line <= last; ++line) {
        if (front.cache.touch(line, front.now += tick)) continue;
        if constexpr (unit == Unit::cache) {
            if (next_code_miss_ != code_misses_end_) pass_down_code_misses(index);
            go_lower(request, line, {Place::word, index});
        } else {
            note(finding_for(tlb_load_miss, request), 1, {Place::word, index});
        }
    }
}

// Returns how many words it has.
template <Core::Unit unit>
[[gnu::noinline]] std::size_t Core::touch_group(std::size_t index) {
    const std::span words = trace_->words.subspan(index);
    const bool repeats = access::size_of(words[0]) == access::repeat;
    const std::size_t count =
        repeats ? (access::is_store(words[0]) ? 3 : 2) : 2 + access::index_words;
    if (count > words.size()) return count;
    const unsigned size = access::size_of(words[1]);
    if (!repeats) {
        for (std::uint64_t element = 0; element < (words[0] & 0xffU); ++element) {
            touch_bytes<unit>(
                words[1], words[1] + static_cast<std::uint64_t>(scattered_offset(words, element)),
                size, index);
        }
        return count;
    }
    // A line at a time, so that a copy's loads and stores take turns.
    constexpr std::uint64_t piece = std::uint64_t{1} << bits_of(unit);
    const std::uint64_t bytes = (words[0] & access::address_mask) * size;
    for (std::uint64_t done = 0; done < bytes; done += piece) {
        for (const std::uint64_t word : words.subspan(1, count - 1))
            touch_bytes<unit>(word, word + done, std::min(piece, bytes - done), index);
    }
    return count;
}

// Returns how many words it took.
template <Core::Unit unit>
[[gnu::noinline]] std::size_t Core::touch_slowly(std::size_t index, std::uint64_t now) {
    (unit == Unit::tlb ? tables_->dtlb : tables_->l1d).now = now;
    const std::uint64_t word = trace_->words[index];
    if (access::size_of(word) > access::largest) return touch_group<unit>(index);
    touch_bytes<unit>(word, word, access::size_of(word), index);
    return 1;
}

template <Core::Unit unit>
[[gnu::noinline]] void Core::touch_data() {
    Front& front = unit == Unit::tlb ? tables_->dtlb : tables_->l1d;
    constexpr unsigned spare_bits = 64 - access::tag_shift - 1;
    constexpr unsigned line_tags = 2U << line_bits;
    const std::uint64_t* const words = trace_->words.data();
    const std::uint64_t* const end = words + trace_->words.size();
    std::uint64_t now = front.now;
    for (const std::uint64_t* word = words; word < end;) {
        // The tag is twice the size less one, and a bit too small to matter.
        const unsigned tag = reinterpret_cast<const std::uint8_t*>(word)[access::tag_shift / 8];
        const std::uint64_t first = *word >> bits_of(unit);
        const std::uint64_t last =
            (*word * 2 + tag) << spare_bits >> (spare_bits + 1 + bits_of(unit));
        now += tick;
        __builtin_prefetch(word + 64);
        // A group's opening is too large to lie in one line.
        if (((unit == Unit::cache || tag < line_tags) &&
             front.cache.hits_guess(first, last, now)) ||
            (tag < line_tags && front.cache.hits_guess(first, last - 1, now) &&
             front.cache.hits_guess(last, last, now += tick))) [[likely]] {
            ++word;
        } else {
            word += touch_slowly<unit>(static_cast<std::size_t>(word - words), now);
            now = front.now;
        }
    }
    front.now = now;
}

Findings Core::run(const Trace& trace, Witness* witness) {
    findings_ = {};
    if (trace.steps == 0) return findings_;
    trace_ = &trace;
    witness_ = witness;
    next_code_miss_ = code_misses_end_ = tables_->code_misses.data();
    if (needs_.predictor) {
        predict(needs_.caches ? follow_path<Unit::cache, true>() : follow_path<Unit::none, true>());
    } else if (needs_.caches) {
        follow_path<Unit::cache, false>();
    }
    if (needs_.fetches) count_fetches();
    if (needs_.caches) {
        touch_data<Unit::cache>();
        pass_down_code_misses(SIZE_MAX);
    }
    if (needs_.tlbs) {
        follow_path<Unit::tlb, false>();
        touch_data<Unit::tlb>();
    }
    return findings_;
}

}  // namespace tallis::models
