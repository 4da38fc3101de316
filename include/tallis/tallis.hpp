// Tallis's C++ interface, a header over the C one.
//
// Code in this header is part of the caller's program, so exact events would count it. The members
// used while counting are therefore one call each, with no check around it: a failure travels in
// their result, and Readings throws it when the values are looked at.
#pragma once

#include <tallis/tallis.h>
#include <tallis/types.hpp>

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace tallis {

// A set's values at one moment. Looking at them throws Error unless all are complete.
class Readings {
public:
    class Iterator {
    public:
        // NOLINTBEGIN(readability-identifier-naming): the standard's names
        using iterator_category = std::input_iterator_tag;
        using value_type = Reading;
        using difference_type = std::ptrdiff_t;
        using pointer = void;
        using reference = Reading;
        // NOLINTEND(readability-identifier-naming)

        Iterator() = default;
        explicit Iterator(const tallis_reading* position) : position_{position} {}
        Reading operator*() const {
            const tallis_reading& reading = *position_;
            return {reading.name,
                    reading.value,
                    reading.unit,
                    static_cast<Origin>(reading.origin),
                    reading.coverage,
                    reading.perturbed != 0,
                    reading.missed != nullptr,
                    reading.missed != nullptr ? reading.missed : ""};
        }
        Iterator& operator++() {
            ++position_;
            return *this;
        }
        Iterator operator++(int) { return Iterator{position_++}; }
        bool operator==(const Iterator&) const = default;

    private:
        const tallis_reading* position_ = nullptr;
    };

    [[gnu::always_inline]] explicit Readings(const tallis_snapshot* snapshot) noexcept
        : snapshot_{snapshot} {}
    Readings(Readings&& other) noexcept : snapshot_{std::exchange(other.snapshot_, nullptr)} {}
    Readings& operator=(Readings&& other) noexcept {
        std::swap(snapshot_, other.snapshot_);
        return *this;
    }
    [[gnu::always_inline]] ~Readings() { tallis_free_snapshot(snapshot_); }

    [[nodiscard]] bool complete() const { return snapshot_->status == TALLIS_OK; }
    [[nodiscard]] std::size_t size() const { return snapshot_->count; }
    [[nodiscard]] const tallis_snapshot* handle() const { return snapshot_; }
    [[nodiscard]] Iterator begin() const { return Iterator{checked().data()}; }
    [[nodiscard]] Iterator end() const { return Iterator{snapshot_->readings + size()}; }

    Reading operator[](std::size_t index) const {
        const std::span<const tallis_reading> readings = checked();
        if (index >= readings.size())
            throw Error{Status::invalid, "the set has no event " + std::to_string(index)};
        return *Iterator{&readings[index]};
    }
    // By the name that the event was added under.
    Reading operator[](std::string_view name) const {
        for (const tallis_reading& reading : checked())
            if (name == reading.name) return *Iterator{&reading};
        throw Error{Status::invalid, "the set has no event '" + std::string{name} + "'"};
    }
    // Every reading, the incomplete ones too, which say so.
    [[nodiscard]] std::vector<Reading> partial() const {
        return {Iterator{snapshot_->readings}, end()};
    }

private:
    [[nodiscard]] std::span<const tallis_reading> checked() const {
        if (!complete()) throw Error{static_cast<Status>(snapshot_->status), snapshot_->error};
        return {snapshot_->readings, snapshot_->count};
    }

    const tallis_snapshot* snapshot_;
};

// What a set can count in place of its caller.
struct Thread {
    int id;
};
struct Process {
    int id;
};
struct Cpu {
    int number = TALLIS_ALL_CPUS;
};
struct Cgroup {
    std::string name;
};
using Attachment = std::variant<std::monostate, Thread, Process, Cpu, Cgroup>;

struct Options {
    Scope scope = Scope::thread;
    std::optional<Method> method = std::nullopt;  // unset: TALLIS_METHOD, else automatic
    Domain domain = Domain::user;
    bool multiplex = false;  // events may take turns on the PMU, and are then scaled
    Attachment attach = std::monostate{};
    std::optional<bool> model = std::nullopt;  // serve modelled events; unset: TALLIS_MODEL
};

struct Overflow {
    std::size_t index;  // of the event
    void* address;      // the program's next instruction
    void* context;      // its ucontext_t
};

// Counters that start and stop together. They begin stopped, at 0.
class Counters {
public:
    using OverflowHandler = std::function<void(const Overflow&)>;

    Counters(std::initializer_list<std::string_view> events, const Options& options = {})
        : Counters{std::vector<std::string>(events.begin(), events.end()), options} {}
    explicit Counters(const std::vector<std::string>& events, const Options& options = {})
        : Counters{tallis_create()} {
        if (options.method)
            check(tallis_set_method(set_, static_cast<tallis_method>(*options.method)));
        check(tallis_set_scope(set_, static_cast<tallis_scope>(options.scope)));
        check(tallis_set_domain(set_, static_cast<tallis_domain>(options.domain)));
        check(tallis_set_multiplexing(set_, options.multiplex));
        check(attach(options.attach));
        if (options.model) check(tallis_set_modelling(set_, *options.model));
        for (const std::string& event : events) check(tallis_add(set_, event.c_str()));
        check(tallis_prepare(set_));
    }
    Counters(Counters&& other) noexcept
        : set_{std::exchange(other.set_, nullptr)}, handlers_{std::move(other.handlers_)} {}
    Counters& operator=(Counters&& other) noexcept {
        std::swap(set_, other.set_);
        handlers_.swap(other.handlers_);
        return *this;
    }
    [[gnu::always_inline]] ~Counters() { tallis_destroy(set_); }

    // These two need the set stopped, and zero it. The handler must not throw.
    void add_formula(const std::string& name, const std::string& formula) {
        check(tallis_add_formula(set_, name.c_str(), formula.c_str()));
    }
    void on_overflow(std::size_t index, std::uint64_t period, OverflowHandler handler) {
        OverflowHandler& kept = handlers_.emplace_front(std::move(handler));
        check(tallis_on_overflow(set_, index, period, kept ? call_handler : nullptr, &kept));
    }

    // Starting a running set, or stopping a stopped one, does nothing.
    [[gnu::always_inline]] void start() noexcept { tallis_start(set_); }
    [[gnu::always_inline]] void stop() noexcept { tallis_stop(set_); }
    [[gnu::always_inline]] void reset() noexcept { tallis_reset(set_); }
    [[nodiscard, gnu::always_inline]] Readings read() noexcept {
        return Readings{tallis_take_snapshot(set_)};
    }

    // Bare values, with no allocation: for hot paths and handlers. See `error` after a failure.
    [[nodiscard, gnu::always_inline]] Status read(std::span<std::int64_t> values) noexcept {
        return static_cast<Status>(tallis_read(set_, values.data(), values.size()));
    }
    [[nodiscard, gnu::always_inline]] Status accumulate(std::span<std::int64_t> values) noexcept {
        return static_cast<Status>(tallis_accumulate(set_, values.data(), values.size()));
    }
    [[nodiscard, gnu::always_inline]] Status write(std::span<const std::int64_t> values) noexcept {
        return static_cast<Status>(tallis_write(set_, values.data(), values.size()));
    }

    [[nodiscard]] std::string_view error() const { return tallis_error(set_); }
    [[nodiscard]] std::size_t size() const { return tallis_size(set_); }
    [[nodiscard]] bool running() const { return tallis_is_running(set_) != 0; }
    [[nodiscard]] Method method() const { return static_cast<Method>(tallis_chosen_method(set_)); }
    [[nodiscard]] tallis_set* handle() const { return set_; }

private:
    // Delegating to this makes the destructor run if the rest of a constructor throws.
    explicit Counters(tallis_set* set) : set_{set} {
        if (set == nullptr) throw std::bad_alloc{};
    }
    void check(tallis_status status) const {
        if (status != TALLIS_OK) throw Error{static_cast<Status>(status), tallis_error(set_)};
    }
    tallis_status attach(const Attachment& to) {
        if (const auto* thread = std::get_if<Thread>(&to))
            return tallis_attach_thread(set_, thread->id);
        if (const auto* process = std::get_if<Process>(&to))
            return tallis_attach_process(set_, process->id);
        if (const auto* cpu = std::get_if<Cpu>(&to)) return tallis_attach_cpu(set_, cpu->number);
        if (const auto* cgroup = std::get_if<Cgroup>(&to))
            return tallis_attach_cgroup(set_, cgroup->name.c_str());
        return TALLIS_OK;
    }
    static void call_handler(tallis_set* /*set*/, std::size_t index, void* address, void* context,
                             void* handler) noexcept {
        (*static_cast<OverflowHandler*>(handler))(Overflow{index, address, context});
    }

    tallis_set* set_;
    std::forward_list<OverflowHandler> handlers_;
};

// A named region, for as long as it lives. The command line or TALLIS_EVENTS says what is counted.
class Region {
public:
    [[nodiscard, gnu::always_inline]] explicit Region(const char* name) noexcept
        : name_{tallis_region_begin(name)} {}
    [[nodiscard, gnu::always_inline]] explicit Region(const std::string& name) noexcept
        : Region{name.c_str()} {}
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;
    [[gnu::always_inline]] ~Region() { tallis_region_end(name_); }

private:
    const char* name_;
};

// Counts one call of `work`.
template <typename Work>
[[nodiscard]] Readings measure(std::initializer_list<std::string_view> events, Work&& work,
                               const Options& options = {}) {
    Counters counters(events, options);
    counters.start();
    work();
    counters.stop();
    return counters.read();
}

}  // namespace tallis
