// From an event's name to its encoding on one machine.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/source.hpp"
#include "sources/perf/encoding.hpp"
#include "sources/perf/pmus.hpp"

namespace tallis::sources::perf {

class Encoder {
public:
    // `system` stands for /sys.
    explicit Encoder(const std::string& system) : pmus_{system + "/bus/event_source/devices"} {}

    [[nodiscard]] const Pmus& pmus() const { return pmus_; }
    [[nodiscard]] Encoding encode(const core::EventCode& code) const;

private:
    Pmus pmus_;
};

// That of the running machine.
const Encoder& encoder();

}  // namespace tallis::sources::perf
