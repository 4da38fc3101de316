#include "api/thread_regions.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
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
    while (visits_.depth() != 0) visits_.pop().node->name->depth = 0;
    log_.label(*set_);
    set_.reset();
}

ThreadRegions::Node* ThreadRegions::innermost() const {
    const Visit* visit = visits_.innermost();
    return visit == nullptr ? nullptr : visit->node;
}

ThreadRegions::Name& ThreadRegions::name_for(const char* text) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    Name*& recent = recent_[reinterpret_cast<std::uintptr_t>(text) * golden_ratio >> 58U];
    if (recent == nullptr || !recent->is(text)) recent = &find_name(text);
    return *recent;
}

ThreadRegions::Name& ThreadRegions::find_name(const char* text) {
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
    return *found->second;
}

// A region within itself is the same node, so that recursion takes no memory that lasts.
ThreadRegions::Node& ThreadRegions::node_for(Name& name) {
    const Node* parent = innermost();
    if (name.latest != nullptr && (name.depth != 0 || name.latest->parent == parent))
        return *name.latest;
    return find_node(name, parent);
}

ThreadRegions::Node& ThreadRegions::find_node(Name& name, const Node* parent) {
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

void ThreadRegions::read_set() {
    if (!set_->read_fast(now_)) read_in_full();
    for (const std::size_t event : uncounted_) now_[event] = 0;
}

// What was counted since the last marker is the innermost region's own.
void ThreadRegions::take_reading() {
    read_set();
    const Node* node = innermost();
    report::RegionTotals* totals =
        node != nullptr && !has_missed_ ? node->region->totals() : nullptr;
    for (std::size_t event = 0; event < now_.size(); ++event) {
        const std::int64_t before = std::exchange(last_[event], now_[event]);
        if (totals != nullptr) totals[event].exclusive += last_[event] - before;
    }
}

void ThreadRegions::read_in_full() {
    if (const core::Reason* missed = set_->read(now_)) note_miss(*missed);
}

void ThreadRegions::note_failure(const Error& error) {
    note_miss({error.what(), ""});
}

// For a thread that is still counting when the process ends, at a cost that fades.
void ThreadRegions::label() {
    next_label_ *= 2;
    log_.label(*set_);
}

void ThreadRegions::forget_miss() {
    set_->stop();
    set_->reset();
    std::ranges::fill(last_, 0);
    has_missed_ = false;
}

void ThreadRegions::note_miss(const core::Reason& reason) {
    if (std::exchange(has_missed_, true)) return;
    log_.note("some regions are incomplete: " + reason.text());
}

const char* ThreadRegions::begin(const char* name) {
    Name& known = name_for(name);
    Node& node = node_for(known);
    if (!visits_.has_room()) add_room();
    // Once nothing is open, what was missed no longer matters.
    if (has_missed_ && visits_.depth() == 0) forget_miss();
    if (!set_->running()) {
        try {
            set_->start();
        } catch (const Error& error) {
            note_failure(error);
        }
    } else {
        take_reading();
    }
    ++node.region->open;
    ++known.depth;
    Visit& visit = visits_.push();
    visit.node = &node;
    for (std::size_t event = 0; event < last_.size(); ++event) visit.first[event] = last_[event];
    return known.text.c_str();
}

void ThreadRegions::add_room() {
    visits_.add_room({.first = last_});
}

bool ThreadRegions::end(const char* name) {
    if (visits_.depth() != 0 && innermost()->name->is(name)) {
        if (visits_.depth() == 1 && rests_between_regions_) set_->stop();
        read_set();
    } else if (!make_innermost(name)) {
        return false;
    }
    close_innermost();
    if (visits_.depth() == 0 && ++rounds_ == next_label_) label();
    return true;
}

// What was counted so far still belongs to the one that began last.
bool ThreadRegions::make_innermost(const char* name) {
    take_reading();
    return visits_.make_innermost([&](const Visit& visit) { return visit.node->name->is(name); });
}

void ThreadRegions::close_innermost() {
    const Visit& visit = visits_.pop();
    report::JournalRegion& region = *visit.node->region;
    const bool is_recursive = --visit.node->name->depth != 0;
    const bool is_first = region.calls == 0;
    const std::size_t events = has_missed_ ? 0 : now_.size();
    if (has_missed_) region.incomplete = 1;
    for (std::size_t event = 0; event < events; ++event) {
        report::RegionTotals& totals = region.totals()[event];
        const std::int64_t now = now_[event];
        const std::int64_t value = now - visit.first[event];
        totals.exclusive += now - std::exchange(last_[event], now);
        if (!is_recursive) totals.inclusive += value;
        if (is_first || value < totals.minimum) totals.minimum = value;
        if (is_first || value > totals.maximum) totals.maximum = value;
    }
    ++region.calls;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    --region.open;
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
