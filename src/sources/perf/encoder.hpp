// From an event's name to its encoding on one machine. It reads nothing until a name needs it.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/source.hpp"
#include "sources/perf/encoding.hpp"
#include "sources/perf/pmus.hpp"
#include "sources/perf/portable_events.hpp"
#include "sources/perf/vendor_tables.hpp"

namespace tallis::sources::perf {

struct Machine {
    std::string system = "/sys";
    std::string tables;     // a folder of vendor tables, if the user has named one
    std::string processor;  // its identity; empty for that of the running one
};

// Members may throw Error.
class Encoder {
public:
    explicit Encoder(Machine machine)
        : machine_{std::move(machine)}, pmus_{machine_.system + "/bus/event_source/devices"} {}

    [[nodiscard]] const Pmus& pmus() const { return pmus_; }
    [[nodiscard]] const ProcessorFamily& family() const;
    [[nodiscard]] const std::vector<VendorEvent>& vendor_events() const;

    // As in core::Source.
    [[nodiscard]] std::optional<core::NativeEvent> decode(std::string_view name) const;
    [[nodiscard]] std::vector<std::string> discover() const;
    [[nodiscard]] std::string_view formula_of(const core::NativeEvent& event) const;

    [[nodiscard]] Encoding encode(const core::EventCode& code) const;

private:
    [[nodiscard]] std::string processor() const;
    [[nodiscard]] std::optional<Encoding> find(std::string_view name) const;
    [[nodiscard]] std::optional<Encoding> find_in_tables(std::string_view name) const;
    [[nodiscard]] std::optional<Encoding> find_by_libpfm(std::string_view name) const;
    [[nodiscard]] Encoding on_every_core(const Part& plain) const;

    Machine machine_;
    Pmus pmus_;
    mutable std::mutex loading_;
    mutable std::optional<ProcessorFamily> family_;
    mutable std::optional<std::vector<VendorEvent>> vendor_events_;
};

// That of the running machine, with the tables that TALLIS_EVENT_TABLES names.
const Encoder& encoder();

}  // namespace tallis::sources::perf
