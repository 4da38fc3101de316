#include "models/core.hpp"

#include <cstring>

#include "models/prices.hpp"

namespace tallis::models {

using Place = Witness::Place;

namespace {

Finding finding_for(Finding first, Request request) {
    return static_cast<Finding>(unsigned{first} + request);
}

}  // namespace

Core::Core(const Geometry& geometry, Needs needs, Arena& arena)
    : needs_{needs},
      l1i_{{geometry.l1i, arena}, geometry.line_bits},
      l1d_{{geometry.l1d, arena}, geometry.line_bits},
      itlb_{{geometry.itlb, arena}, page_bits},
      dtlb_{{geometry.dtlb, arena}, page_bits},
      l2_{geometry.l2, arena},
      l3_{geometry.l3, arena},
      predictor_{arena},
      code_misses_{arena.take<CodeMiss>(2 * most_steps)} {}

inline void Core::note(Finding finding, unsigned amount, Where where) {
    findings_[finding] += amount;
    if (witness_ != nullptr) witness_->found(finding, amount, where.place, where.index);
}

inline bool Core::continues_stream(std::uint64_t line) {
    const std::uint64_t page = line >> (page_bits - l1d_.bits);
    const std::uint64_t before = std::exchange(streams_[page % streams_.size()], line);
    return line - before + 1 <= 2;
}

inline void Core::go_lower(Request request, std::uint64_t line, Where where) {
    note(finding_for(l1_load_miss, request), 1, where);
    if (!needs_.lower_caches) return;
    const bool is_hidden = continues_stream(line) || request == store;
    const price::ByLevel& prices =
        is_hidden ? price::hidden_miss : (request == code ? price::code_miss : price::load_miss);
    int ticks = prices[0];
    if (!l2_.touch(line)) {
        note(finding_for(l2_load_miss, request), 1, where);
        ticks += prices[1];
        if (!l3_.touch(line)) {
            note(finding_for(l3_load_miss, request), 1, where);
            ticks += prices[2];
        }
    }
    note(stall, static_cast<unsigned>(ticks), where);
}

[[gnu::noinline]] void Core::miss_code(Unit unit, std::uint64_t line, Where where) {
    Front& front = unit == Unit::cache ? l1i_ : itlb_;
    if (front.cache.touch(line, front.now)) return;
    if (unit == Unit::tlb) {
        note(tlb_code_miss, 1, where);
    } else {
        code_misses_[code_miss_count_++] = {line, static_cast<std::uint32_t>(where.index),
                                            where.place};
    }
}

[[gnu::noinline]] void Core::mispredict(Finding finding, std::size_t step) {
    note(finding, 1, {Place::branch, step});
    note(stall, price::misprediction, {Place::branch, step});
}

// The host's own predictor follows the branches here about as well as it would the program's.
template <bool fetches, bool predicts>
void Core::follow_path(Front& front, Unit unit) {
    const Trace& trace = *trace_;
    const FirstCache::Guesser guesser = front.cache.guesser();
    const unsigned bits = front.bits;
    const std::uint64_t began = front.now;
    std::uint64_t now = began;
    std::uint64_t latest = front.latest;
    std::uint64_t history = history_;

    const auto fetch = [&](std::uint64_t line, Where where) __attribute__((always_inline)) {
        if (line == latest) return;
        latest = line;
        if (guesser.hits(line, ++now)) return;
        front.now = now;
        miss_code(unit, line, where);
    };
    const auto visit = [&](const Stretch& stretch, std::uint64_t next, std::size_t step)
        __attribute__((always_inline)) {
        const std::uint64_t end = stretch.end();
        if constexpr (fetches) {
            fetch(stretch.start >> bits, {Place::first_line, step});
            fetch((end - 1) >> bits, {Place::second_line, step});
        }
        if constexpr (predicts) {
            const Ending ending = stretch.ending;
            if (ending == Ending::conditional) [[likely]] {
                if (!predictor_.resolve(end, next != end ? 1 : 0, history))
                    mispredict(conditional_miss, step);
                if (next == end) return;
            } else if (ending == Ending::none) {
                return;
            } else if (ending == Ending::near_return) {
                if (!predictor_.resolve_return(next)) mispredict(return_miss, step);
            } else {
                if (ending == Ending::call || ending == Ending::indirect_call) predictor_.call(end);
                if (ending >= Ending::indirect_jump &&
                    !predictor_.resolve(end, static_cast<std::uint32_t>(next), history)) {
                    mispredict(indirect_miss, step);
                }
            }
            history = Predictor::after_taken(history, end, next);
        }
    };

    const std::size_t last = trace.steps - 1;
    const Stretch* const table = trace.table;
    const std::size_t stride = trace.stride;
    const std::uint32_t* path = trace.path;
    const Stretch* stretch = &table[*path];
    for (std::size_t step = 0; step < last; ++step) {
        const Stretch* next = &table[*(path += stride)];
        visit(*stretch, next->start, step);
        stretch = next;
    }
    if (trace.last.size != 0) visit(trace.last, trace.next, last);

    history_ = history;
    front.now = now;
    front.latest = latest;
    if (unit == Unit::cache) findings_[code_fetch] += now - began;
}

inline void Core::touch_bytes(Front& front, Unit unit, std::uint64_t word, std::uint64_t address,
                              std::uint64_t size, std::size_t index) {
    const Request request = access::is_store(word) ? store : load;
    address &= access::address_mask;
    for (std::uint64_t line = address >> front.bits; line <= (address + size - 1) >> front.bits;
         ++line) {
        if (front.cache.touch(line, ++front.now)) continue;
        if (unit == Unit::cache) {
            go_lower(request, line, {Place::word, index});
        } else {
            note(finding_for(tlb_load_miss, request), 1, {Place::word, index});
        }
    }
}

// A line at a time, so that a copy's loads and stores take turns.
void Core::touch_repeatedly(Front& front, Unit unit, std::size_t index) {
    const std::uint64_t opening = trace_->words[index];
    const std::span accesses = trace_->words.subspan(index + 1, access::is_store(opening) ? 2 : 1);
    const std::uint64_t bytes = (opening & access::address_mask) * access::size_of(accesses[0]);
    const std::uint64_t piece = std::uint64_t{1} << front.bits;
    for (std::uint64_t done = 0; done < bytes; done += piece) {
        for (const std::uint64_t word : accesses)
            touch_bytes(front, unit, word, word + done, std::min(piece, bytes - done), index);
    }
}

void Core::touch_scattered(Front& front, Unit unit, std::size_t index) {
    const std::span words = trace_->words.subspan(index);
    const auto field = [&](unsigned number) { return words[0] >> (8 * number) & 0xffU; };
    const auto* indexes = reinterpret_cast<const std::byte*>(&words[2]);
    for (std::uint64_t element = 0; element < field(0); ++element) {
        std::int32_t narrow = 0;
        std::int64_t offset = 0;
        if (field(1) == sizeof narrow) {
            std::memcpy(&narrow, indexes + element * sizeof narrow, sizeof narrow);
            offset = narrow;
        } else {
            std::memcpy(&offset, indexes + element * sizeof offset, sizeof offset);
        }
        touch_bytes(front, unit, words[1], words[1] + static_cast<std::uint64_t>(offset) * field(2),
                    access::size_of(words[1]), index);
    }
}

// Returns how many words it took.
[[gnu::noinline]] std::size_t Core::touch_slowly(Front& front, Unit unit, std::size_t index) {
    const std::uint64_t word = trace_->words[index];
    const unsigned size = access::size_of(word);
    const std::size_t left = trace_->words.size() - index;
    if (size == access::repeat) {
        const std::size_t taken = access::is_store(word) ? 3 : 2;
        if (taken <= left) touch_repeatedly(front, unit, index);
        return taken;
    }
    if (size == access::scatter) {
        const std::size_t taken = 2 + access::index_words;
        if (taken <= left) touch_scattered(front, unit, index);
        return taken;
    }
    touch_bytes(front, unit, word, word, size, index);
    return 1;
}

// Returns where it stopped.
std::size_t Core::touch_data(Front& front, Unit unit, std::size_t index, std::size_t end) {
    const std::uint64_t* const words = trace_->words.data();
    const FirstCache::Guesser guesser = front.cache.guesser();
    const unsigned bits = front.bits;
    // Any access that could reach the next 64 bytes, and so any group, takes the slow way.
    constexpr unsigned shortest_line = 64;
    std::uint64_t origin = front.now + 1 - index;
    while (index < end) {
        const std::uint64_t word = words[index];
        const std::uint64_t reach = word % shortest_line + access::size_of(word);
        if (reach <= shortest_line &&
            guesser.hits((word & access::address_mask) >> bits, origin + index)) [[likely]] {
            ++index;
            continue;
        }
        front.now = origin + index;
        index += touch_slowly(front, unit, index);
        origin = front.now + 1 - index;
    }
    front.now = origin + index;
    return index;
}

void Core::touch_data_between_code_misses() {
    const Trace& trace = *trace_;
    std::size_t done = 0;
    std::size_t step = 0;
    std::size_t before_step = 0;
    for (const CodeMiss& miss : std::span{code_misses_, code_miss_count_}) {
        for (; step < miss.step; ++step) before_step += trace.table[trace.index(step)].words;
        done = touch_data(l1d_, Unit::cache, done, std::min(before_step, trace.words.size()));
        go_lower(code, miss.line, {miss.place, miss.step});
    }
    touch_data(l1d_, Unit::cache, done, trace.words.size());
}

Findings Core::run(const Trace& trace, Witness* witness) {
    findings_ = {};
    if (trace.steps == 0) return findings_;
    trace_ = &trace;
    witness_ = witness;
    code_miss_count_ = 0;
    if (needs_.caches) {
        if (needs_.predictor) {
            follow_path<true, true>(l1i_, Unit::cache);
        } else {
            follow_path<true, false>(l1i_, Unit::cache);
        }
        touch_data_between_code_misses();
    } else if (needs_.predictor) {
        follow_path<false, true>(l1i_, Unit::cache);
    }
    if (needs_.tlbs) {
        follow_path<true, false>(itlb_, Unit::tlb);
        touch_data(dtlb_, Unit::tlb, 0, trace.words.size());
    }
    return findings_;
}

}  // namespace tallis::models
