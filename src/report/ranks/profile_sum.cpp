#include "report/ranks/profile_sum.hpp"

#include <algorithm>
#include <utility>

#include "core/refusal.hpp"

namespace tallis::report {
namespace {

// The row of that key, which `make` adds if there is none.
template <typename Key, typename Row, typename Make>
Index place_of(std::map<Key, Index>& known, const Key& key, std::vector<Row>& rows, Make make) {
    const auto [found, is_new] = known.try_emplace(key, next_index(rows));
    if (is_new) rows.push_back(make());
    return found->second;
}

std::vector<Index> places_of(std::map<std::string, Index>& known, std::vector<std::string>& all,
                             const std::vector<std::string>& more) {
    std::vector<Index> places;
    places.reserve(more.size());
    for (const std::string& name : more)
        places.push_back(place_of(known, name, all, [&] { return name; }));
    return places;
}

Index moved(const std::vector<Index>& places, Index row) {
    return row != none ? at(places, row) : none;
}

template <typename Value>
void keep_columns(std::vector<Value>& values, const std::vector<Index>& columns) {
    for (std::size_t kept = 0; kept < columns.size(); ++kept)
        values[kept] = at(values, columns[kept]);
    values.resize(columns.size());
}

}  // namespace

void add_checked(std::int64_t& sum, std::int64_t more) {
    if (!__builtin_add_overflow(sum, more, &sum)) return;
    core::Refusal{Status::invalid, "a sum over the ranks does not fit in 64 bits",
                  "count a shorter run, or report on fewer ranks"}
        .raise();
}

void ProfileSum::add_columns(Counts& sum, const Counts& more) const {
    sum.resize(width_);
    for (std::size_t column = 0; column < more.size(); ++column)
        add_checked(at(sum, columns_[column]), more[column]);
}

ProfileSum::Places ProfileSum::add_sources(const Profile& more) {
    Places places;
    for (const SourceFile& source : more.sources)
        places.push_back(place_of(sources_, source.path, sum_.sources, [&] { return source; }));
    return places;
}

ProfileSum::Places ProfileSum::add_functions(const Profile& more, const Places& sources, int rank) {
    const Places objects = places_of(objects_, sum_.objects, more.objects);
    // Two static functions may share a name and lack a source. They stay apart, in their order.
    std::vector<char> is_taken(sum_.functions.size() + more.functions.size());
    Places places;
    for (const Function& row : more.functions) {
        const Index object = at(objects, row.object);
        const Index source = moved(sources, row.source);
        Index place = none;
        for (Index twin = 0; place == none || std::exchange(at(is_taken, place), 1) != 0; ++twin) {
            place = place_of(functions_, {{object, source, row.line, twin}, row.name},
                             sum_.functions, [&] {
                                 return Function{row.name, object, source, row.line};
                             });
        }
        places.push_back(place);
        Function& sum = at(sum_.functions, place);
        add_checked(sum.calls, row.calls);
        add_columns(sum.self, row.self);
        add_columns(sum.total, row.total);

        Counts own;
        add_columns(own, row.self);
        if (place == next_index(extremes_)) {
            extremes_.push_back({own, own, std::vector(width_, rank)});
            ranks_with_.push_back(0);
        }
        ++at(ranks_with_, place);
        FunctionByRank& extremes = at(extremes_, place);
        for (std::size_t event = 0; event < width_; ++event) {
            extremes.minimum[event] = std::min(extremes.minimum[event], own[event]);
            if (own[event] > extremes.maximum[event]) extremes.highest[event] = rank;
            extremes.maximum[event] = std::max(extremes.maximum[event], own[event]);
        }
    }
    return places;
}

ProfileSum::Places ProfileSum::add_inlinings(const Profile& more, const Places& sources) {
    const Places names = places_of(inlined_names_, sum_.inlined_names, more.inlined_names);
    Places places;
    for (const Inlining& row : more.inlinings) {
        const Key key{moved(places, row.parent), at(names, row.name), moved(sources, row.source),
                      row.line};
        places.push_back(place_of(inlinings_, key, sum_.inlinings, [&] {
            return Inlining{key[0], key[1], key[2], key[3]};
        }));
    }
    return places;
}

void ProfileSum::add_frames(const Profile& more, const Places& functions) {
    Places places;
    for (const Frame& row : more.frames) {
        const Key key{moved(places, row.parent), moved(functions, row.function)};
        places.push_back(place_of(frames_, key, sum_.frames, [&] {
            return Frame{key[0], key[1]};
        }));
        Frame& sum = at(sum_.frames, places.back());
        add_checked(sum.calls, row.calls);
        add_columns(sum.self, row.self);
    }
}

void ProfileSum::add(const Recording& rank) {
    if (!rank.profile) return;
    const Profile& more = *rank.profile;
    if (!sum_.functions.empty() && !more.functions.empty() &&
        (sum_.frames.empty() != more.frames.empty() ||
         sum_.samples.empty() != more.samples.empty())) {
        core::Refusal{Status::conflict,
                      "cannot merge the ranks: the profile of rank " +
                          std::to_string(rank.rank->number) + " is of another kind",
                      "give all ranks the same options"}
            .raise();
    }
    width_ = rank.events.size();
    columns_ = more.events;
    is_profiled_.resize(width_);
    for (const Index event : columns_) is_profiled_[static_cast<std::size_t>(event)] = true;
    if (!more.samples.empty()) add_columns(sum_.samples, more.samples);

    const Places sources = add_sources(more);
    const Places functions = add_functions(more, sources, rank.rank->number);
    const Places inlinings = add_inlinings(more, sources);
    for (const Line& row : more.lines) {
        const Key key{at(functions, row.function), moved(inlinings, row.inlining),
                      at(sources, row.source), row.line};
        const Index place = place_of(lines_, key, sum_.lines, [&] {
            return Line{key[0], key[1], key[2], key[3]};
        });
        add_columns(at(sum_.lines, place).self, row.self);
    }
    for (const Call& row : more.calls) {
        const Key key{at(functions, row.caller), at(functions, row.callee),
                      moved(sources, row.source), row.line};
        Call& sum = at(sum_.calls, place_of(calls_, key, sum_.calls, [&] {
                           return Call{key[0], key[1], key[2], key[3]};
                       }));
        add_checked(sum.calls, row.calls);
        add_columns(sum.total, row.total);
    }
    add_frames(more, functions);
}

void ProfileSum::move_to(Recording& job) {
    std::vector<Index>& kept = sum_.events;
    for (std::size_t event = 0; event < width_; ++event)
        if (is_profiled_[event]) kept.push_back(static_cast<Index>(event));
    if (kept.empty()) return;

    Ranks& ranks = *job.ranks;
    for (const Index event : kept) {
        const bool is_partial =
            !std::ranges::all_of(at(ranks.totals, event), &ByRank::value_type::has_value);
        for (std::size_t row = 0; row < extremes_.size(); ++row) {
            if (ranks_with_[row] < ranks.numbers.size()) at(extremes_[row].minimum, event) = 0;
            if (is_partial) at(extremes_[row].highest, event) = none;
        }
    }
    for (FunctionByRank& row : extremes_) {
        keep_columns(row.minimum, kept);
        keep_columns(row.maximum, kept);
        keep_columns(row.highest, kept);
    }
    if (!sum_.samples.empty()) keep_columns(sum_.samples, kept);
    for (Function& row : sum_.functions) {
        keep_columns(row.self, kept);
        keep_columns(row.total, kept);
    }
    for (Line& row : sum_.lines) keep_columns(row.self, kept);
    for (Call& row : sum_.calls) keep_columns(row.total, kept);
    for (Frame& row : sum_.frames) keep_columns(row.self, kept);
    ranks.functions = std::move(extremes_);
    job.profile = std::move(sum_);
}

}  // namespace tallis::report
