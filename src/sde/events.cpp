#include "sde/events.hpp"

#include <bit>
#include <cstdlib>
#include <cstring>

namespace tallis::sde {
namespace {

void check(tallis_status status) {
    require(status != TALLIS_NO_MEMORY, "out of memory", SDE_ENOMEM);
    require(status != TALLIS_CONFLICT,
            "the name is taken, or a group's members differ in their type or their combination");
    require(status == TALLIS_OK,
            "a name is empty or has a comma, or a group would hold itself, a recorder or a set");
}

// The reader frees it. Null if there is nothing to copy, or no memory.
void* copy_of(std::string_view bytes) {
    void* copy = bytes.empty() ? nullptr : std::malloc(bytes.size());
    return copy != nullptr ? std::memcpy(copy, bytes.data(), bytes.size()) : nullptr;
}

std::int64_t value_of(const void* address) {
    return reinterpret_cast<std::intptr_t>(address);
}

template <typename Kind>
Kind& as(void* data) {
    return static_cast<Kind&>(*static_cast<Event*>(data));
}

// The library's threads change it as it is read.
template <typename Number>
Number load(const void* variable) {
    Number value{};
    __atomic_load(static_cast<const Number*>(variable), &value, __ATOMIC_RELAXED);
    return value;
}

std::string key_of(std::string_view bytes, std::uint32_t type) {
    return std::string{reinterpret_cast<const char*>(&type), sizeof type}.append(bytes);
}

}  // namespace

void Event::publish(const std::string& name, unsigned flags, std::int64_t (*read)(void*),
                    void (*write)(void*, std::int64_t)) {
    const tallis_export_spec spec{name.c_str(), nullptr, nullptr, flags, read, write, this};
    check(tallis_export_event(&spec, &exports_.emplace_back()));
}

void Event::add_member(const std::string& name, tallis_combination combination,
                       const Event& member) {
    exports_.resize(1);
    check(tallis_export_member(name.c_str(), combination, member.exported(), exports_.data()));
}

void Event::withdraw() {
    for (tallis_export* event : exports_) tallis_withdraw(event);
    exports_.clear();
}

Registered::Registered(int type, papi_sde_fptr_t function, void* data)
    : type_{type}, function_{function}, data_{data} {
    require(type >= PAPI_SDE_long_long && type <= PAPI_SDE_float, "that is no type of counter");
    require(function != nullptr || data != nullptr, "the variable or the function is null");
}

void Registered::publish_as(const std::string& name, int mode) {
    const bool is_writable = (mode & PAPI_SDE_RW) != 0 && function_ == nullptr;
    const auto on_write = [](void* data, std::int64_t value) { as<Registered>(data).write(value); };
    publish(
        name,
        ((mode & PAPI_SDE_INSTANT) != 0 ? unsigned{TALLIS_EXPORT_INSTANT} : 0) |
            (type_ >= PAPI_SDE_double ? unsigned{TALLIS_EXPORT_REAL} : 0),
        [](void* data) { return as<Registered>(data).read(); }, is_writable ? +on_write : nullptr);
}

std::int64_t Registered::read() const {
    // A function's result holds the type's bytes, as a variable would.
    const long long result = function_ != nullptr ? function_(data_) : 0;
    const void* variable = function_ != nullptr ? &result : data_;
    const auto get = [&]<typename Number>(Number value) {
        if (function_ == nullptr) return load<Number>(variable);
        std::memcpy(&value, variable, sizeof value);
        return value;
    };
    switch (type_) {
        case PAPI_SDE_int: return get(0);
        case PAPI_SDE_double: return std::bit_cast<std::int64_t>(get(0.0));
        case PAPI_SDE_float: return std::bit_cast<std::int64_t>(double{get(0.0F)});
        default: return get(0LL);
    }
}

void Registered::write(std::int64_t value) const {
    switch (type_) {
        case PAPI_SDE_int: *static_cast<int*>(data_) = static_cast<int>(value); break;
        case PAPI_SDE_float:
            *static_cast<float*>(data_) = static_cast<float>(std::bit_cast<double>(value));
            break;
        default: std::memcpy(data_, &value, sizeof value);
    }
}

template <std::size_t quarters>
std::int64_t Recorder::read_quantile(void* data) {
    auto& recorder = as<Recorder>(data);
    const std::lock_guard guard{recorder.lock_};
    const std::size_t count = recorder.values_.size() / recorder.size_;
    if (count == 0) return 0;
    std::string& sorted = recorder.sorted_;
    if (sorted.size() != recorder.values_.size()) {
        sorted = recorder.values_;  // never allocates, as `record` has made room
        std::qsort(sorted.data(), count, recorder.size_, recorder.compare_);
    }
    const std::size_t rank = std::min(count * quarters / 4, count - 1);
    return value_of(copy_of({&sorted[rank * recorder.size_], recorder.size_}));
}

void Recorder::publish_as(const std::string& name) {
    require(size_ != 0, "a recorder's values have no size");
    publish(name, TALLIS_EXPORT_OBJECT, [](void* data) {
        const std::lock_guard guard{as<Recorder>(data).lock_};
        return value_of(copy_of(as<Recorder>(data).values_));
    });
    publish(name + ":CNT", TALLIS_EXPORT_INSTANT,
            [](void* data) { return as<Recorder>(data).count_.load(std::memory_order_relaxed); });
    if (compare_ == nullptr) return;
    publish(name + ":MIN", TALLIS_EXPORT_OBJECT, read_quantile<0>);
    publish(name + ":Q1", TALLIS_EXPORT_OBJECT, read_quantile<1>);
    publish(name + ":MED", TALLIS_EXPORT_OBJECT, read_quantile<2>);
    publish(name + ":Q3", TALLIS_EXPORT_OBJECT, read_quantile<3>);
    publish(name + ":MAX", TALLIS_EXPORT_OBJECT, read_quantile<4>);
}

void Recorder::record(std::size_t size, const void* value) {
    require(size == size_ && value != nullptr, "the value is null, or not of the recorder's size");
    const std::lock_guard guard{lock_};
    if (compare_ != nullptr && sorted_.capacity() < values_.size() + size)
        sorted_.reserve(2 * (values_.size() + size));
    values_.append(static_cast<const char*>(value), size);
    count_.store(count_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

void Recorder::reset() {
    const std::lock_guard guard{lock_};
    values_.clear();
    sorted_.clear();
    count_ = 0;
}

void CountingSet::publish_as(const std::string& name) {
    publish(name, TALLIS_EXPORT_OBJECT,
            [](void* data) { return value_of(as<CountingSet>(data).copy_as_list()); });
}

void CountingSet::insert(std::string_view element, std::size_t key_size, std::uint32_t type) {
    require(key_size <= element.size(), "the key is longer than the element");
    const std::lock_guard guard{lock_};
    Entry& entry = entries_[key_of(element.substr(0, key_size), type)];
    if (entry.count == 0) entry = {std::string{element}, type, 0};
    ++entry.count;
}

void CountingSet::remove(std::string_view key, std::uint32_t type) {
    const std::lock_guard guard{lock_};
    const auto found = entries_.find(key_of(key, type));
    require(found != entries_.end(), "the set has no such element");
    if (--found->second.count == 0) entries_.erase(found);
}

cset_list_object_t* CountingSet::copy_as_list() {
    const std::lock_guard guard{lock_};
    cset_list_object_t* list = nullptr;
    for (const auto& [key, entry] : entries_) {
        const cset_list_object_t node{entry.count, entry.type, entry.element.size(),
                                      copy_of(entry.element), list};
        list = static_cast<cset_list_object_t*>(
            copy_of({reinterpret_cast<const char*>(&node), sizeof node}));
        if (list == nullptr) break;
    }
    return list;
}

}  // namespace tallis::sde
