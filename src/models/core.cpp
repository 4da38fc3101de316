#include "models/core.hpp"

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

constexpr std::array miss_by_ending{conditional_miss, conditional_miss, conditional_miss,
                                    conditional_miss, indirect_miss,    indirect_miss,
                                    return_miss};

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

struct Core::Tables {
    Cache l1i;
    Cache l1d;
    Cache l2;
    Cache l3;
    Cache itlb;
    Cache dtlb;
    std::uint64_t expected_start;           // of the next trace
    std::uint32_t running_line;             // of code
    std::array<std::uint32_t, 64> streams;  // the latest miss in each of some pages

    Steps steps;
    Column<1 + Steps::capacity> words_before;  // each step, from the block's first
    Requests lines;
    Requests pages;
    Requests code_misses;  // they wait for the accesses before them, as L2 holds both
    Requests lower;
    Workspace workspace;

    OpenLegs open_legs;
    ReturnStack paired;
    WrongTurns wrong_turns;
    Legs legs;
    Predictor predictor;
};

Core::Core(const Geometry& geometry, Needs needs, const Passes& passes, Arena& arena)
    : needs_{needs}, passes_{&passes}, tables_{arena.take<Tables>(1)} {
    for (const auto& [cache, shape] : {std::pair{&Tables::l1i, geometry.l1i},
                                       {&Tables::l1d, geometry.l1d},
                                       {&Tables::itlb, geometry.itlb},
                                       {&Tables::dtlb, geometry.dtlb},
                                       {&Tables::l2, geometry.l2},
                                       {&Tables::l3, geometry.l3}}) {
        const Cache laid_out =
            Cache::of(shape, cache == &Tables::l2 || cache == &Tables::l3 ? 0 : 2, arena);
        if (tables_ != nullptr) tables_->*cache = laid_out;
    }
}

inline void Core::note(Finding finding, unsigned amount, const Where& where) {
    findings_[finding] += amount;
    if (witness_ != nullptr) [[unlikely]]
        witness_->found(finding, amount, where);
}

void Core::note_misses(Finding first, const Requests& misses) {
    constexpr unsigned field = 16;
    static_assert(Requests::capacity < 1U << field);
    const std::span origins = std::span{misses.origins}.first(misses.size);
    if (witness_ != nullptr) {
        for (const std::uint32_t origin : origins)
            note(finding_for(first, origin & request_mask), 1, where_of(origin));
        return;
    }
    std::uint64_t counts = 0;
    for (const std::uint32_t origin : origins)
        counts += std::uint64_t{1} << field * (origin & request_mask);
    for (const Request request : {load, store, code})
        findings_[finding_for(first, request)] += counts >> field * request & ((1U << field) - 1);
}

// Each level that is missed adds what the next one costs more.
void Core::note_stalls(std::size_t level, const Requests& misses) {
    for (const std::uint32_t origin : std::span{misses.origins}.first(misses.size)) {
        const price::ByLevel& prices =
            (origin & hidden) != 0
                ? price::hidden_miss
                : ((origin & request_mask) == code ? price::code_miss : price::load_miss);
        note(stall, static_cast<unsigned>(prices[level] - (level == 0 ? 0 : prices[level - 1])),
             where_of(origin));
    }
}

void Core::mark_streams(Requests& misses) {
    std::array<std::uint32_t, 64>& streams = tables_->streams;
    for (std::size_t index = 0; index != misses.size; ++index) {
        const std::uint32_t line = misses.keys[index];
        std::uint32_t& origin = misses.origins[index];
        std::uint32_t& latest = streams[(line >> (page_bits - line_bits)) % streams.size()];
        const bool continues = line - std::exchange(latest, line) + 1 <= 2;
        origin |= continues || (origin & request_mask) == store ? hidden : 0;
    }
}

void Core::go_lower(Requests& misses) {
    if (needs_.stalls) mark_streams(misses);
    for (std::size_t level = 0; misses.size != 0; ++level) {
        note_misses(std::array{l1_load_miss, l2_load_miss, l3_load_miss}[level], misses);
        if (needs_.stalls) note_stalls(level, misses);
        if (!needs_.lower_caches || level == 2) return;
        passes_->ask(level == 0 ? tables_->l2 : tables_->l3, misses, tables_->workspace);
    }
}

// Takes the listed lines of data, and the code that missed before that word, through the caches.
[[gnu::noinline]] void Core::pass_down_data(std::size_t words_done) {
    Tables& tables = *tables_;
    const Trace& trace = *trace_;
    Requests& data = tables.lines;
    if (needs_.tlbs) {
        Requests& pages = tables.pages;
        passes_->thin_out(data, page_bits - line_bits, tables.dtlb, pages);
        passes_->ask(tables.dtlb, pages, tables_->workspace);
        for (std::uint32_t& origin : std::span{pages.origins}.first(pages.size))
            origin = as_data(origin, trace);
        note_misses(tlb_load_miss, pages);
    }
    if (needs_.caches) {
        passes_->thin_out(data, 0, tables.l1d, data);
        passes_->ask(tables.l1d, data, tables_->workspace);

        const Requests& code_misses = tables.code_misses;
        Requests& lower = tables.lower;
        const auto word_of_code = [&](std::size_t miss) {
            return words_done_ +
                   tables.words_before[code_misses.origins[miss] / 2 - tables.steps.first];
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
        go_lower(lower);
    }
    data.size = 0;
}

void Core::list_bytes(std::uint64_t address, std::uint64_t size, std::size_t index) {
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
std::size_t Core::list_group(std::size_t index) {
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

void Core::touch_data(std::size_t end) {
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

void Core::touch_code() {
    Tables& tables = *tables_;
    Requests& lines = tables.code_misses;
    lines.size = code_misses_done_ = 0;
    passes_->list_code(tables.steps, tables.running_line, lines);
    if (needs_.fetches) findings_[code_fetch] += lines.size;
    if (needs_.tlbs) {
        Requests& pages = tables.pages;
        passes_->thin_out(lines, page_bits - line_bits, tables.itlb, pages);
        passes_->ask(tables.itlb, pages, tables_->workspace);
        for (std::uint32_t& origin : std::span{pages.origins}.first(pages.size))
            origin = as_code(origin);
        note_misses(tlb_load_miss, pages);
    }
    if (!needs_.caches) return;
    passes_->thin_out(lines, 0, tables.l1i, lines);
    passes_->ask(tables.l1i, lines, tables_->workspace);
}

[[gnu::noinline]] void Core::predict() {
    Tables& tables = *tables_;
    Legs& legs = tables.legs;
    passes_->list_legs(tables.steps, legs, tables.open_legs, tables.paired);
    const WrongTurns& wrong = tables.wrong_turns;
    passes_->predict(tables.open_legs, tables.paired, tables.predictor, tables.wrong_turns);
    for (std::size_t index = 0; index != wrong.size; ++index) {
        const std::uint32_t turn = wrong.turns[index];
        const Where where{Place::branch, turn >> turn::step_shift, wrong.bytes_back[index]};
        note(miss_by_ending[where.bytes_back == 0 ? turn & turn::ending_mask : 0], 1, where);
        if (needs_.stalls) note(stall, price::misprediction, where);
    }
    std::memmove(legs.ends.data(), &legs.ends[legs.size], kept_legs * sizeof legs.ends[0]);
    legs.places[0] = legs.places[legs.size];
}

[[gnu::noinline]] void Core::fetch_steps(std::size_t first, std::size_t end) {
    const Stretch* const table = trace_->table;
    const std::uint32_t* const path = trace_->path + first;
    const bool is_last = end == trace_->steps;
    Steps& steps = tables_->steps;
    std::size_t size = end - first;
#pragma GCC unroll 8
    for (std::size_t step = 0, count = is_last ? size : size + 1; step != count; ++step)
        steps.stretches[step] = table[path[step]];
    if (is_last && trace_->last) {
        steps.stretches[size - 1] = *trace_->last;
        steps.stretches[size] = Stretch(trace_->next, 1);
    } else if (is_last) {
        --size;
    }
    steps.size = size;
    steps.first = static_cast<std::uint32_t>(first);
}

Findings Core::run(const Trace& trace, Witness* witness) {
    findings_ = {};
    if (trace.steps == 0) return findings_;
    trace_ = &trace;
    witness_ = witness;
    words_done_ = 0;
    Tables& tables = *tables_;
    // What the runtime ran in between is one instruction, unless the thread has gone elsewhere.
    constexpr std::uint64_t longest_gap = 15;
    if (const std::uint64_t start = trace.stretch(0).start();
        start - std::exchange(tables.expected_start, trace.next) > longest_gap) {
        tables.legs.places[0] = static_cast<std::uint32_t>(start);
    }
    for (std::size_t first = 0, end = 0; first != trace.steps; first = end) {
        end = std::min(first + Steps::capacity, trace.steps);
        fetch_steps(first, end);
        if (needs_.predictor) predict();
        if (!needs_.accesses()) continue;
        touch_code();
        passes_->sum_words(tables.steps, &tables.words_before[1]);
        const std::size_t words = words_done_ + tables.words_before[tables.steps.size];
        touch_data(end == trace.steps ? trace.words.size() : std::min(words, trace.words.size()));
    }
    return findings_;
}

}  // namespace tallis::models
