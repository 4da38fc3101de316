// Events that a library exports, for as long as an object lives: the C++ side of export.h.
#pragma once

#include <tallis/export.h>
#include <tallis/types.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

namespace tallis {

namespace detail {

struct Withdraw {
    void operator()(tallis_export* event) const { tallis_withdraw(event); }
};
using Export = std::unique_ptr<tallis_export, Withdraw>;

inline Export export_event(const tallis_export_spec& spec) {
    tallis_export* event = nullptr;
    const auto status = static_cast<Status>(tallis_export_event(&spec, &event));
    if (status == Status::ok) return Export{event};
    throw Error{status, std::string{"cannot export '"} + spec.name + "': " +
                            (status == Status::conflict
                                 ? "it is exported already. Fix: give each event its own name."
                             : status == Status::invalid
                                 ? "that is no name. Fix: write library::event, without a comma."
                                 : "out of memory.")};
}

}  // namespace detail

// A running total, which any thread may add to.
class ExportedCounter {
public:
    explicit ExportedCounter(const std::string& name, const std::string& description = "",
                             const std::string& unit = "")
        : event_{detail::export_event(
              {name.c_str(), description.c_str(), unit.c_str(), 0, nullptr, nullptr, nullptr})} {}

    void operator+=(std::int64_t amount) noexcept { tallis_export_add(event_.get(), amount); }
    void operator++() noexcept { *this += 1; }

private:
    detail::Export event_;
};

// A level, which is worked out by whichever thread reads a set. The function must not throw.
class ExportedGauge {
public:
    using Read = std::function<std::int64_t()>;

    ExportedGauge(const std::string& name, Read read, const std::string& description = "",
                  const std::string& unit = "")
        : read_{std::move(read)},
          event_{detail::export_event(
              {name.c_str(), description.c_str(), unit.c_str(), TALLIS_EXPORT_INSTANT,
               [](void* data) noexcept { return (*static_cast<Read*>(data))(); }, nullptr,
               &read_})} {}
    ExportedGauge(const ExportedGauge&) = delete;
    ExportedGauge& operator=(const ExportedGauge&) = delete;

private:
    Read read_;
    detail::Export event_;
};

}  // namespace tallis
