#include "api/thread_regions.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "sources/registry.hpp"

namespace tallis::api {

void ThreadRegions::attach() {
    set_.emplace(sources::catalogue(),
                 core::SetOptions{.target{.only_totals = true}, .keep_refused = true});
    set_->add(log_.settings().events);
    set_->start();
    const std::vector<core::Result> results = set_->results();
    log_.label(*set_);
    rests_between_regions_ = set_->method() == Method::exact;
    if (rests_between_regions_) set_->stop();

    uncounted_.clear();
    for (std::size_t event = 0; event < results.size(); ++event) {
        const core::Result& result = results[event];
        if (core::same_name(result.reading.name, "duration_time")) duration_ = event;
        if (result.refusal || result.instant) uncounted_.push_back(event);
    }
    stack_.emplace(std::vector<bool>(results.size()));
    now_.resize(results.size());
    last_.resize(results.size());
    take_reading();

    const bool is_first = names_.empty();
    thread_ = is_first ? gettid() : 0;
    thread_name_ = {};
    if (is_first) prctl(PR_GET_NAME, thread_name_.data());
    for (const auto& [text, name] : names_) {
        for (const auto& [parent, node] : name->by_parent) {
            node.region->thread = 0;
            node.region->thread_name = {};
        }
    }
}

void ThreadRegions::detach() {
    set_->stop();
    take_reading();
    for (const core::Visit& visit : stack_->open())
        static_cast<Node*>(visit.owner)->name->depth = 0;
    log_.label(*set_);
    set_.reset();
}

ThreadRegions::Node* ThreadRegions::innermost() const {
    return stack_->open().empty() ? nullptr : static_cast<Node*>(stack_->open().back().owner);
}

ThreadRegions::Name& ThreadRegions::name_for(const char* text) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    Name*& recent = recent_[reinterpret_cast<std::uintptr_t>(text) * golden_ratio >> 58U];
    if (recent != nullptr && recent->is(text)) return *recent;
    const std::string_view view{text, strnlen(text, longest_region_name + 1)};
    if (view.size() > longest_region_name) {
        core::Refusal{Status::invalid,
                      "the region " + core::quote(view) + " is left out: its name is longer than " +
                          std::to_string(longest_region_name) + " bytes",
                      "shorten it"}
            .raise();
    }
    auto found = names_.find(view);
    if (found == names_.end()) {
        auto name = std::make_unique<Name>(Name{.text = std::string{view}});
        const std::string_view key = name->text;
        found = names_.emplace(key, std::move(name)).first;
    }
    return *(recent = found->second.get());
}

// A region within itself is the same node, so that recursion takes no memory that lasts.
ThreadRegions::Node& ThreadRegions::node_for(Name& name) {
    const Node* parent = innermost();
    if (name.latest != nullptr && (name.depth != 0 || name.latest->parent == parent))
        return *name.latest;
    auto found = name.by_parent.find(parent);
    if (found == name.by_parent.end()) {
        const auto [region, index] =
            log_.add_region(parent != nullptr ? parent->index : report::none, name.text);
        region->thread = thread_;
        region->thread_name = thread_name_;
        found = name.by_parent.emplace(parent, Node{&name, parent, region, index}).first;
    }
    return *(name.latest = &found->second);
}

// What was counted since the last marker is the innermost region's own.
void ThreadRegions::take_reading() {
    const core::Reason* missed = set_->read_fast(now_) ? nullptr : set_->read(now_);
    if (missed != nullptr) note_miss(*missed);
    for (const std::size_t event : uncounted_) now_[event] = 0;
    if (const Node* node = innermost(); node != nullptr && !has_missed_) {
        report::RegionTotals* totals = node->region->totals();
        for (std::size_t event = 0; event < now_.size(); ++event)
            totals[event].exclusive += now_[event] - last_[event];
    }
    now_.swap(last_);
}

void ThreadRegions::note_miss(const core::Reason& reason) {
    if (std::exchange(has_missed_, true)) return;
    stack_->spoil();
    log_.note("some regions are incomplete: " + reason.text());
}

const char* ThreadRegions::begin(const char* name) {
    Name& known = name_for(name);
    Node& node = node_for(known);
    const bool is_outermost = stack_->open().empty();
    // Once nothing is open, what was missed no longer matters.
    if (is_outermost && has_missed_) {
        set_->stop();
        set_->reset();
        std::ranges::fill(last_, 0);
        has_missed_ = false;
    }
    if (!set_->running()) {
        try {
            set_->start();
        } catch (const Error& error) {
            note_miss({error.what(), ""});
        }
    } else {
        take_reading();
    }
    ++node.region->open;
    ++known.depth;
    const std::span<std::int64_t> first = stack_->begin(known.text, &node);
    for (std::size_t event = 0; event < first.size(); ++event) first[event] = last_[event];
    if (has_missed_) stack_->spoil();
    return known.text.c_str();
}

bool ThreadRegions::end(const char* name) {
    const Node* const inner = innermost();
    const bool is_innermost = inner != nullptr && inner->name->is(name);
    if (is_innermost && rests_between_regions_ && stack_->open().size() == 1) set_->stop();
    take_reading();
    const core::Visit* visit =
        is_innermost ? &stack_->end_innermost(last_) : stack_->end(name, last_);
    if (visit == nullptr) return false;

    const Node& node = *static_cast<Node*>(visit->owner);
    report::JournalRegion& region = *node.region;
    const bool is_recursive = --node.name->depth != 0;
    if (!visit->complete) region.incomplete = 1;
    for (std::size_t event = 0; visit->complete && event < last_.size(); ++event) {
        report::RegionTotals& totals = region.totals()[event];
        const std::int64_t value = visit->values[event];
        if (!is_recursive) totals.inclusive += value;
        totals.minimum = region.calls == 0 ? value : std::min(totals.minimum, value);
        totals.maximum = region.calls == 0 ? value : std::max(totals.maximum, value);
    }
    ++region.calls;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    --region.open;
    // For a thread that is still counting when the process ends, at a cost that fades.
    if (stack_->open().empty() && std::has_single_bit(++rounds_)) log_.label(*set_);
    return true;
}

tallis_region_totals ThreadRegions::read(std::string_view name,
                                         std::span<std::int64_t> values) const {
    tallis_region_totals found{.events = last_.size()};
    std::vector<std::int64_t> sums(last_.size());
    bool is_complete = true;
    if (const auto known = names_.find(name); known != names_.end()) {
        for (const auto& [parent, node] : known->second->by_parent) {
            found.calls += node.region->calls;
            is_complete = is_complete && node.region->incomplete == 0;
            for (std::size_t event = 0; event < sums.size(); ++event)
                sums[event] += node.region->totals()[event].inclusive;
        }
    }
    if (!is_complete) std::ranges::fill(sums, -1);
    for (const std::size_t event : uncounted_) sums[event] = -1;
    std::copy_n(sums.begin(), std::min(sums.size(), values.size()), values.begin());
    found.duration_ns = duration_ ? sums[*duration_] : -1;
    return found;
}

bool ThreadRegions::reset(std::string_view name) {
    const auto known = names_.find(name);
    if (known == names_.end()) return true;
    if (known->second->depth != 0) return false;
    for (const auto& [parent, node] : known->second->by_parent) {
        node.region->calls = node.region->incomplete = 0;
        std::fill_n(node.region->totals(), last_.size(), report::RegionTotals{});
    }
    return true;
}

}  // namespace tallis::api
