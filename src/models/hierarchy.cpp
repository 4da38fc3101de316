#include "models/hierarchy.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "models/prices.hpp"

namespace tallis::models {

using Place = Witness::Place;

namespace {

// Past L1, an origin also has the request, and whether a real core would hide its cost.
constexpr std::uint32_t request_mask = 3;
constexpr std::uint32_t hidden = 4;
constexpr unsigned origin_shift = 3;

// The rest of a list is kept for a block's code misses.
constexpr std::size_t most_data_lines = Requests::capacity - 2 * Steps::capacity;

Finding finding_for(Finding first, unsigned request) {
    return static_cast<Finding>(unsigned{first} + request);
}

std::uint32_t as_code(std::uint32_t origin) {
    return origin << origin_shift | code;
}

std::uint32_t as_data(std::uint32_t origin, const Trace& trace) {
    return origin << origin_shift | (access::is_store(trace.words[origin / 2]) ? store : load);
}

Witness::Where where_of(std::uint32_t origin) {
    const std::uint32_t half = origin >> origin_shift;
    if ((origin & request_mask) != code) return {Place::word, half / 2};
    return {half % 2 == 0 ? Place::start : Place::end, half / 2};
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

struct Hierarchy::Tables {
    Cache l1i;
    Cache l1d;
    Cache l2;
    Cache l3;
    Cache itlb;
    Cache dtlb;
    std::uint32_t running_line;             // of code
    std::array<std::uint32_t, 64> streams;  // the latest miss in each of some pages

    Column<1 + Steps::capacity> words_before;  // each step, from the block's first
    Requests lines;
    Requests pages;
    Requests code_misses;  // they wait for the accesses before them, as L2 holds both
    Requests lower;
    Workspace workspace;
};

Hierarchy::Hierarchy(const Geometry& geometry, const Passes& passes, Arena& arena)
    : passes_{&passes}, tables_{arena.take<Tables>(1)} {
    const auto lay_out = [&](Cache Tables::*cache, Shape shape, std::uint32_t front_ways) {
        const Cache laid_out = Cache::of(shape, front_ways, arena);
        if (tables_ != nullptr) tables_->*cache = laid_out;
    };
    constexpr std::uint32_t busiest_ways = 2;
    lay_out(&Tables::l1i, geometry.l1i, busiest_ways);
    lay_out(&Tables::l1d, geometry.l1d, busiest_ways);
    lay_out(&Tables::itlb, geometry.itlb, busiest_ways);
    lay_out(&Tables::dtlb, geometry.dtlb, busiest_ways);
    lay_out(&Tables::l2, geometry.l2, 0);
    lay_out(&Tables::l3, geometry.l3, 0);
}

void Hierarchy::note_misses(Finding first, const Requests& misses) {
    constexpr unsigned field = 16;
    static_assert(Requests::capacity < 1U << field);
    const std::span origins = std::span{misses.origins}.first(misses.size);
    if (notes_->witness != nullptr) {
        for (const std::uint32_t origin : origins)
            notes_->add(finding_for(first, origin & request_mask), 1, where_of(origin));
        return;
    }
    std::uint64_t counts = 0;
    for (const std::uint32_t origin : origins)
        counts += std::uint64_t{1} << field * (origin & request_mask);
    for (const Request request : {load, store, code})
        notes_->findings[finding_for(first, request)] +=
            counts >> field * request & ((1U << field) - 1);
}

// Each level that is missed adds what the next one costs more.
void Hierarchy::note_stalls(std::size_t level, const Requests& misses) {
    for (const std::uint32_t origin : std::span{misses.origins}.first(misses.size)) {
        const price::ByLevel& prices =
            (origin & hidden) != 0
                ? price::hidden_miss
                : ((origin & request_mask) == code ? price::code_miss : price::load_miss);
        notes_->add(stall,
                    static_cast<unsigned>(prices[level] - (level == 0 ? 0 : prices[level - 1])),
                    where_of(origin));
    }
}

void Hierarchy::mark_streams(Requests& misses) {
    std::array<std::uint32_t, 64>& streams = tables_->streams;
    for (std::size_t index = 0; index != misses.size; ++index) {
        const std::uint32_t line = misses.keys[index];
        std::uint32_t& origin = misses.origins[index];
        std::uint32_t& latest = streams[(line >> (page_bits - line_bits)) % streams.size()];
        const bool continues = line - std::exchange(latest, line) + 1 <= 2;
        origin |= continues || (origin & request_mask) == store ? hidden : 0;
    }
}

void Hierarchy::go_lower(Requests& misses) {
    if (needs_.stalls) mark_streams(misses);
    for (std::size_t level = 0; misses.size != 0; ++level) {
        note_misses(std::array{l1_load_miss, l2_load_miss, l3_load_miss}[level], misses);
        if (needs_.stalls) note_stalls(level, misses);
        if (!needs_.lower_caches || level == 2) return;
        passes_->ask(level == 0 ? tables_->l2 : tables_->l3, misses, tables_->workspace);
    }
}

void Hierarchy::leave_misses(const Requests& lines, unsigned shift, const Cache& first,
                             Requests& misses) {
    passes_->thin_out(lines, shift, first, misses);
    passes_->ask(first, misses, tables_->workspace);
}

void Hierarchy::merge_misses(std::size_t words_done) {
    Tables& tables = *tables_;
    const Trace& trace = *trace_;
    const Requests& data = tables.lines;
    const Requests& code_misses = tables.code_misses;
    Requests& lower = tables.lower;
    const auto word_of_code = [&](std::size_t miss) {
        return words_done_ + tables.words_before[code_misses.origins[miss] / 2 - first_step_];
    };
    std::size_t size = 0;
    std::size_t next_code = code_misses_done_;
    std::size_t next_data = 0;
    const auto put = [&](std::uint32_t key, std::uint32_t origin) {
        lower.keys[size] = key;
        lower.origins[size++] = origin;
    };
    while (next_code != code_misses.size && next_data != data.size) {
        // Which comes next is too hard for the host to predict.
        const std::uint32_t origin = data.origins[next_data];
        const std::uint32_t is_code = word_of_code(next_code) <= origin / 2 ? 1 : 0;
        const auto pick = [&](std::uint32_t of_code, std::uint32_t of_data) {
            return of_data ^ ((of_code ^ of_data) & -is_code);
        };
        put(pick(code_misses.keys[next_code], data.keys[next_data]),
            pick(as_code(code_misses.origins[next_code]), as_data(origin, trace)));
        next_code += is_code;
        next_data += 1 - is_code;
    }
    for (; next_data != data.size; ++next_data)
        put(data.keys[next_data], as_data(data.origins[next_data], trace));
    for (; next_code != code_misses.size && word_of_code(next_code) <= words_done; ++next_code)
        put(code_misses.keys[next_code], as_code(code_misses.origins[next_code]));
    code_misses_done_ = next_code;
    lower.size = size;
}

// Takes the listed lines of data, and the code that missed before that word, through the caches.
void Hierarchy::pass_down_data(std::size_t words_done) {
    Tables& tables = *tables_;
    const Trace& trace = *trace_;
    Requests& data = tables.lines;
    if (needs_.tlbs) {
        Requests& pages = tables.pages;
        leave_misses(data, page_bits - line_bits, tables.dtlb, pages);
        for (std::uint32_t& origin : std::span{pages.origins}.first(pages.size))
            origin = as_data(origin, trace);
        note_misses(tlb_load_miss, pages);
    }
    if (needs_.caches) {
        leave_misses(data, 0, tables.l1d, data);
        merge_misses(words_done);
        go_lower(tables.lower);
    }
    data.size = 0;
}

void Hierarchy::list_bytes(std::uint64_t address, std::uint64_t size, std::size_t index) {
    address &= access::address_mask;
    const std::uint64_t last = (address + size - 1) >> line_bits;
    for (std::uint64_t line = address >> line_bits; line <= last; ++line) {
        if (tables_->lines.size == most_data_lines) pass_down_data(index);
        tables_->lines.append(
            key_of(static_cast<std::uint32_t>(line), static_cast<std::uint32_t>(address >> 32U)),
            static_cast<std::uint32_t>(2 * index));
    }
}

// For a word that the passes leave. Returns how many it took.
std::size_t Hierarchy::list_group(std::size_t index) {
    const std::span words = trace_->words.subspan(index);
    if (access::size_of(words[0]) <= access::largest) {
        list_bytes(words[0], access::size_of(words[0]), index);
        return 1;
    }
    const bool repeats = access::size_of(words[0]) == access::repeat;
    const std::size_t count =
        repeats ? (access::is_store(words[0]) ? 3 : 2) : 2 + access::index_words;
    if (count > words.size()) return count;
    const unsigned size = access::size_of(words[1]);
    if (!repeats) {
        for (std::uint64_t element = 0; element < (words[0] & 0xffU); ++element) {
            list_bytes(words[1] + static_cast<std::uint64_t>(scattered_offset(words, element)),
                       size, index + 1);
        }
        return count;
    }
    // A line at a time, so that a copy's loads and stores take turns.
    constexpr std::uint64_t piece = std::uint64_t{1} << line_bits;
    const std::uint64_t bytes = (words[0] & access::address_mask) * size;
    for (std::uint64_t done = 0; done < bytes; done += piece) {
        for (std::size_t word = 1; word != count; ++word)
            list_bytes(words[word] + done, std::min(piece, bytes - done), index + word);
    }
    return count;
}

void Hierarchy::touch_data(std::size_t end) {
    Requests& lines = tables_->lines;
    lines.size = 0;
    std::size_t index = words_done_;
    while (index < end) {
        if (lines.size > most_data_lines - 8 * widest) pass_down_data(index);
        const std::size_t count = std::min(end - index, (most_data_lines - lines.size) / 2);
        const std::size_t taken = passes_->list_data(&trace_->words[index], count, index, lines);
        index += taken;
        if (taken != count) index += list_group(index);
    }
    pass_down_data(SIZE_MAX);
    words_done_ = index;
}

void Hierarchy::touch_code(const Steps& steps) {
    Tables& tables = *tables_;
    Requests& lines = tables.code_misses;
    lines.size = code_misses_done_ = 0;
    passes_->list_code(steps, tables.running_line, lines);
    if (needs_.fetches) notes_->findings[code_fetch] += lines.size;
    if (needs_.tlbs) {
        Requests& pages = tables.pages;
        leave_misses(lines, page_bits - line_bits, tables.itlb, pages);
        for (std::uint32_t& origin : std::span{pages.origins}.first(pages.size))
            origin = as_code(origin);
        note_misses(tlb_load_miss, pages);
    }
    if (!needs_.caches) return;
    leave_misses(lines, 0, tables.l1i, lines);
}

void Hierarchy::begin_trace(const Trace& trace, Needs needs, Notes& notes) {
    trace_ = &trace;
    needs_ = needs;
    notes_ = &notes;
    words_done_ = 0;
}

void Hierarchy::touch(const Steps& steps, bool is_last) {
    first_step_ = steps.first;
    touch_code(steps);
    const std::size_t all_words = trace_->words.size();
    passes_->sum_words(steps, &tables_->words_before[1]);
    touch_data(is_last ? all_words
                       : std::min(words_done_ + tables_->words_before[steps.size], all_words));
}

}  // namespace tallis::models
