#include "symbols/reduce.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "symbols/code_map.hpp"

namespace tallis::symbols {
namespace {

using report::at;
using report::Counts;
using RawCounts = std::span<const std::uint64_t>;

constexpr std::uint32_t no_frame = core::CallFrame::no_parent;

void add_raw(Counts& sum, RawCounts more) {
    if (sum.empty()) sum.resize(more.size());
    for (std::size_t event = 0; event < more.size(); ++event)
        sum[event] += static_cast<std::int64_t>(more[event]);
}

class Reducer {
public:
    Reducer(core::Profile& raw, report::Profile& named, std::vector<std::string>& notes)
        : raw_{raw}, named_{named}, code_{raw, named, notes} {}

    void add_places() {
        IndexMap<4> lines;
        for (std::size_t index = 0; index < raw_.places.size(); ++index) {
            const RawCounts counts = of(raw_.place_counts, index);
            if (std::ranges::all_of(counts, std::logical_not{})) continue;
            const Index function = code_.function_at(raw_.places[index]);
            add_raw(at(named_.functions, function).self, counts);
            const Position position = code_.position_of(raw_.places[index]);
            if (position.source == none) continue;
            const Index line =
                row_for(lines, {function, position.inlining, position.source, position.line},
                        named_.lines, [&] {
                            return report::Line{function, position.inlining, position.source,
                                                position.line};
                        });
            add_raw(at(named_.lines, line).self, counts);
        }
    }

    void add_frames(std::size_t most) {
        if (raw_.frames.empty()) return;
        name_frames();
        totals_ = raw_.frame_counts;
        for (std::size_t frame = raw_.frames.size(); frame-- > 0;) {
            const std::uint32_t parent = raw_.frames[frame].parent;
            for (std::size_t event = 0; parent != no_frame && event < raw_.events; ++event)
                totals_[parent * raw_.events + event] += totals_[frame * raw_.events + event];
        }
        add_totals();
        add_tree(most);
    }

private:
    struct Named {
        Index function = none;
        Index call = none;
        bool is_stub = false;
    };

    [[nodiscard]] RawCounts of(const std::vector<std::uint64_t>& counts, std::size_t item) const {
        return {&counts[item * raw_.events], raw_.events};
    }

    // Millions of frames repeat a few calls, so each is looked up once.
    void name_frames() {
        tsl::robin_map<Key<7>, Named, KeyHash> known;
        IndexMap<4> calls;
        frames_.reserve(raw_.frames.size());
        for (core::CallFrame& frame : raw_.frames) {
            // A stub's jump is the call that reached the stub.
            if (frame.parent != no_frame && frames_[frame.parent].is_stub) {
                frame.call = raw_.frames[frame.parent].call;
                frame.parent = raw_.frames[frame.parent].parent;
            }
            const Index caller = frame.parent != no_frame ? frames_[frame.parent].function : none;
            const auto [found, is_new] = known.try_emplace(key_of(caller, frame));
            if (is_new) {
                const Index callee = code_.function_at(frame.function);
                const std::string& name = at(named_.functions, callee).name;
                Named& named = found.value() = {.function = callee};
                const Position site = site_of(caller, frame);
                if (caller != none) {
                    named.is_stub = name.ends_with("@plt") || name == "[plt]";
                    named.call =
                        row_for(calls, {caller, callee, site.source, site.line}, named_.calls, [&] {
                            return report::Call{caller, callee, site.source, site.line};
                        });
                }
            }
            frames_.push_back(found->second);
        }
    }

    Position site_of(Index caller, const core::CallFrame& frame) {
        return caller == none ? Position{} : outermost(code_.position_of(frame.call), named_);
    }

    static Key<7> key_of(Index caller, const core::CallFrame& frame) {
        const auto part = [](std::uint64_t bits) { return static_cast<Index>(bits); };
        const auto& [parent, call, function, calls] = frame;
        return {caller,
                part(call.file),
                part(call.offset),
                part(call.offset >> 32U),
                part(function.file),
                part(function.offset),
                part(function.offset >> 32U)};
    }

    // A call is counted towards a function or an edge only where that is not already on the stack.
    void add_totals() {
        const std::size_t size = raw_.frames.size();
        std::vector<std::uint32_t> first_child(size, no_frame);
        std::vector<std::uint32_t> sibling(size);
        std::uint32_t frame = no_frame;
        for (auto next = static_cast<std::uint32_t>(size); next-- > 0;) {
            const std::uint32_t parent = raw_.frames[next].parent;
            sibling[next] = std::exchange(parent == no_frame ? frame : first_child[parent], next);
        }
        std::vector<std::uint32_t> function_depth(named_.functions.size());
        std::vector<std::uint32_t> call_depth(named_.calls.size());
        const auto enter = [&](auto& rows, std::vector<std::uint32_t>& depths, Index row) {
            if (row == none) return;
            at(rows, row).calls += static_cast<std::int64_t>(raw_.frames[frame].calls);
            if (at(depths, row)++ == 0) add_raw(at(rows, row).total, of(totals_, frame));
        };
        while (frame != no_frame) {
            enter(named_.functions, function_depth, frames_[frame].function);
            enter(named_.calls, call_depth, frames_[frame].call);
            std::uint32_t next = first_child[frame];
            for (; next == no_frame && frame != no_frame; frame = raw_.frames[frame].parent) {
                --at(function_depth, frames_[frame].function);
                if (frames_[frame].call != none) --at(call_depth, frames_[frame].call);
                next = sibling[frame];
            }
            frame = next;
        }
    }

    // Each frame's largest share of any event.
    [[nodiscard]] std::vector<float> shares() const {
        Counts whole;
        for (std::size_t frame = 0; frame < raw_.frames.size(); ++frame)
            if (raw_.frames[frame].parent == no_frame) add_raw(whole, of(totals_, frame));
        std::vector<float> shares(raw_.frames.size());
        for (std::size_t event = 0; event < raw_.events; ++event) {
            const float scale = whole[event] > 0 ? 1 / static_cast<float>(whole[event]) : 0;
            for (std::size_t frame = 0; frame < shares.size(); ++frame) {
                const auto total = static_cast<std::int64_t>(totals_[frame * raw_.events + event]);
                shares[frame] = std::max(shares[frame], scale * static_cast<float>(total));
            }
        }
        return shares;
    }

    void add_tree(std::size_t most) {
        const std::vector<float> sizes = shares();
        float least = -1;
        if (sizes.size() > most) {
            std::vector<float> ranked = sizes;
            const auto cut = ranked.begin() + static_cast<std::ptrdiff_t>(most);
            std::ranges::nth_element(ranked, cut, std::greater{});
            least = *cut;
        }
        IndexMap<2> nodes;
        std::vector<Index> kept(sizes.size(), none);
        for (std::size_t index = 0; index < sizes.size(); ++index) {
            const core::CallFrame& frame = raw_.frames[index];
            const Index parent = frame.parent != no_frame ? kept[frame.parent] : none;
            if (frame.parent != no_frame && parent == none) continue;
            const bool stays = sizes[index] > least;
            const Index function = stays ? frames_[index].function : none;
            const Index node = row_for(nodes, {parent, function}, named_.frames, [&] {
                return report::Frame{parent, function};
            });
            at(named_.frames, node).calls += static_cast<std::int64_t>(frame.calls);
            add_raw(at(named_.frames, node).self, of(stays ? raw_.frame_counts : totals_, index));
            if (stays) kept[index] = node;
        }
    }

    core::Profile& raw_;
    report::Profile& named_;
    CodeMap code_;
    std::vector<Named> frames_;
    std::vector<std::uint64_t> totals_;  // of each frame, with its children
};

}  // namespace

report::Profile reduce(core::SetProfile set, std::vector<std::string>& notes, std::size_t frames) {
    core::Profile& raw = set.profile;
    report::Profile named;
    for (const std::size_t event : set.events) named.events.push_back(static_cast<Index>(event));
    add_raw(named.samples, raw.samples);
    Reducer reducer{raw, named, notes};
    reducer.add_places();
    reducer.add_frames(frames);
    for (report::Function& function : named.functions) {
        function.self.resize(raw.events);
        function.total.resize(raw.events);
        // Code that is reached by a jump runs in the frame of the function that jumped.
        for (std::size_t event = 0; event < raw.events; ++event) {
            std::int64_t& total = function.total[event];
            total =
                raw.frames.empty() ? function.self[event] : std::max(total, function.self[event]);
        }
    }
    return named;
}

}  // namespace tallis::symbols
