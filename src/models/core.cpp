#include "models/core.hpp"

#include <cstring>

#include "models/prices.hpp"

namespace tallis::models {

using Place = Witness::Place;

namespace {

Finding finding_for(Finding first, Request request) {
    return static_cast<Finding>(unsigned{first} + request);
}

// Up to the first word that is not a plain hit. A group's opening is too large to be one.
template <unsigned bits>
[[gnu::noinline]] const std::uint64_t* skip_hits(FirstCache& cache, const std::uint64_t* word,
                                                 const std::uint64_t* end, std::uint64_t now) {
    constexpr unsigned line_size = 1U << line_bits;
    for (; word < end; ++word, now += 2) {
        std::uint8_t size_less_one = 0;
        std::memcpy(&size_less_one, reinterpret_cast<const char*>(word) + access::size_shift / 8,
                    1);
        const std::uint64_t line =
            *word << (64 - access::size_shift) >> (64 - access::size_shift + bits);
        if (*word % line_size + size_less_one < line_size) [[likely]] {
            if (!cache.hits_guess(line, now)) break;
            continue;
        }
        const std::uint64_t last = ((*word & access::address_mask) + size_less_one) >> bits;
        if (size_less_one >= line_size || !cache.hits_guess(line, now) ||
            !cache.hits_guess(last, now + 1)) {
            break;
        }
    }
    return word;
}

[[gnu::always_inline]] inline bool foresees(Predictor& predictor, const Stretch& stretch,
                                            std::uint64_t next, std::uint64_t& history) {
    const std::uint64_t end = stretch.end();
    const Ending ending = stretch.ending;
    bool is_right = true;
    if (ending == Ending::conditional) [[likely]] {
        if (next == end) return predictor.resolve(end, 0, history);
        is_right = predictor.resolve(end, 1, history);
    } else if (ending == Ending::none) {
        return true;
    } else if (ending == Ending::near_return) {
        is_right = predictor.resolve_return(next);
    } else if (ending == Ending::call) {
        predictor.call(end);
    } else if (ending != Ending::jump) {
        if (ending == Ending::indirect_call) predictor.call(end);
        is_right = predictor.resolve(end, static_cast<std::uint32_t>(next), history);
    }
    history = Predictor::after_taken(history, end, next);
    return is_right;
}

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

Core::Core(const Geometry& geometry, Needs needs, Arena& arena)
    : needs_{needs},
      tables_{arena.take<Tables>(1)},
      l2_{geometry.l2, arena},
      l3_{geometry.l3, arena} {
    if (tables_ == nullptr) return;
    tables_->l1i.cache.set_shape(geometry.l1i);
    tables_->l1d.cache.set_shape(geometry.l1d);
    tables_->itlb.cache.set_shape(geometry.itlb);
    tables_->dtlb.cache.set_shape(geometry.dtlb);
}

inline void Core::note(Finding finding, unsigned amount, Where where) {
    findings_[finding] += amount;
    if (witness_ != nullptr) [[unlikely]]
        witness_->found(finding, amount, where.place, where.index);
}

inline bool Core::continues_stream(std::uint64_t line) {
    const std::uint64_t page = line >> (page_bits - line_bits);
    return line - std::exchange(tables_->streams[page % tables_->streams.size()], line) + 1 <= 2;
}

[[gnu::always_inline]] inline void Core::go_lower(Request request, std::uint64_t line,
                                                  Where where) {
    note(finding_for(l1_load_miss, request), 1, where);
    if (!needs_.lower_caches) return;
    unsigned levels_missed = 1;
    if (!l2_.touch(line)) {
        note(finding_for(l2_load_miss, request), 1, where);
        ++levels_missed;
        if (!l3_.touch(line)) {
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

// The host's own predictor follows the branches here about as well as it would the program's.
template <Core::Unit unit, bool predicts>
[[gnu::noinline]] std::span<const Core::Mishap> Core::follow_path() {
    Tables& tables = *tables_;
    Front& front = unit == Unit::tlb ? tables.itlb : tables.l1i;
    Mishap* volatile mishap = tables.mishaps.data();  // too rare for a register
    std::uint64_t now = front.now;
    std::uint64_t latest = front.latest;
    std::uint64_t history = tables.history;
    const std::uint32_t* step = trace_->path;

    const auto list = [&](Finding finding, Place place) __attribute__((always_inline)) {
        Mishap* const listed = mishap;
        *listed = {latest, step, finding, place};
        mishap = listed + 1;
    };
    const auto fetch = [&](std::uint64_t address, Place place) __attribute__((always_inline)) {
        if (address >> bits_of(unit) == latest) return;
        latest = address >> bits_of(unit);
        if (!front.cache.touch(latest, ++now))
            list(unit == Unit::tlb ? tlb_code_miss : l1_code_miss, place);
    };
    const auto visit = [&](const Stretch& stretch, std::uint64_t next)
        __attribute__((always_inline)) {
        if constexpr (unit != Unit::none) {
            fetch(stretch.start, Place::start);
            fetch(stretch.end() - 1, Place::end);
        }
        if constexpr (predicts) {
            if (!foresees(tables.predictor, stretch, next, history)) [[unlikely]]
                list(miss_of(stretch.ending), Place::end);
        }
    };

    const Stretch* const table = trace_->table;
    const std::size_t stride = trace_->stride;
    const std::uint32_t* const last = step + (trace_->steps - 1) * stride;
    for (const Stretch* stretch = &table[*step]; step != last; step += stride) {
        const Stretch* next = &table[step[stride]];
        visit(*stretch, next->start);
        stretch = next;
    }
    if (trace_->last.size != 0) visit(trace_->last, trace_->next);

    if (unit == Unit::cache) findings_[code_fetch] += now - front.now;
    tables.history = history;
    front.now = now;
    front.latest = latest;
    return {tables.mishaps.data(), mishap};
}

template <Core::Unit unit>
[[gnu::always_inline]] inline void Core::touch_bytes(std::uint64_t word, std::uint64_t address,
                                                     std::uint64_t size, std::size_t index) {
    Front& front = unit == Unit::tlb ? tables_->dtlb : tables_->l1d;
    const Request request = access::is_store(word) ? store : load;
    address &= access::address_mask;
    const std::uint64_t last = (address + size - 1) >> bits_of(unit);
    for (std::uint64_t line = address >> bits_of(unit); line <= last; ++line) {
        if (front.cache.touch(line, ++front.now)) continue;
        if constexpr (unit == Unit::cache) {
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

// Returns where it stopped.
template <Core::Unit unit>
[[gnu::noinline]] std::size_t Core::touch_data(std::size_t index, std::size_t end) {
    Front& front = unit == Unit::tlb ? tables_->dtlb : tables_->l1d;
    const std::uint64_t* const words = trace_->words.data();
    while (index < end) {
        const auto hits = static_cast<std::size_t>(
            skip_hits<bits_of(unit)>(front.cache, words + index, words + end, front.now + 1) -
            (words + index));
        front.now += 2 * hits + 2;
        index += hits;
        if (index == end) break;
        const std::uint64_t word = words[index];
        if (access::size_of(word) > access::largest) {
            index += touch_group<unit>(index);
        } else {
            touch_bytes<unit>(word, word, access::size_of(word), index++);
        }
    }
    return index;
}

void Core::note_mishaps(std::span<const Mishap> mishaps, bool touches_data) {
    const Trace& trace = *trace_;
    const std::uint32_t* step = trace.path;
    std::size_t before_step = 0;
    std::size_t touched = 0;
    for (const Mishap& mishap : mishaps) {
        const auto distance = static_cast<std::size_t>(mishap.step - trace.path);
        const Where where{mishap.place, trace.stride == 1 ? distance : distance / 2};
        if (mishap.finding != l1_code_miss) {
            note(mishap.finding, 1, where);
            if (mishap.finding != tlb_code_miss) note(stall, price::misprediction, where);
            continue;
        }
        if (needs_.lower_caches) {
            for (; step != mishap.step; step += trace.stride)
                before_step += trace.table[*step].words;
            touched = touch_data<Unit::cache>(touched, std::min(before_step, trace.words.size()));
        }
        go_lower(code, mishap.line, where);
    }
    if (touches_data) touch_data<Unit::cache>(touched, trace.words.size());
}

Findings Core::run(const Trace& trace, Witness* witness) {
    findings_ = {};
    if (trace.steps == 0) return findings_;
    trace_ = &trace;
    witness_ = witness;
    if (needs_.caches) {
        note_mishaps(
            needs_.predictor ? follow_path<Unit::cache, true>() : follow_path<Unit::cache, false>(),
            true);
    } else if (needs_.predictor) {
        note_mishaps(follow_path<Unit::none, true>(), false);
    }
    if (needs_.tlbs) {
        note_mishaps(follow_path<Unit::tlb, false>(), false);
        touch_data<Unit::tlb>(0, trace.words.size());
    }
    return findings_;
}

}  // namespace tallis::models
