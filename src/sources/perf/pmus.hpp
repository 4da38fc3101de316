// The PMUs that the kernel describes in sysfs: their types, CPUs, formats and events.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sources/perf/encoding.hpp"

namespace tallis::sources::perf {

inline constexpr int most_cpus = 1 << 16;

// A field of a config word, as `config:0-7,32-35` describes it.
struct Field {
    std::string name;
    std::size_t word = 0;
    std::uint64_t mask = 0;

    static std::optional<Field> parse(std::string_view name, std::string_view format);
    // False, with nothing changed, if the value has too many bits.
    bool put(std::uint64_t value, Configs& configs) const;
    [[nodiscard]] std::uint64_t get(const Configs& configs) const;
};

struct Pmu {
    std::string name;
    std::string folder;
    std::uint32_t type = 0;
    Kind kind = Kind::hook;
    std::vector<int> cpus;

    // Trimmed; empty if it cannot be read.
    [[nodiscard]] std::string file(std::string_view path) const;
    [[nodiscard]] std::vector<Field> fields() const;
    [[nodiscard]] std::vector<std::string> events() const;
    // The event of that name, in sysfs's own spelling.
    [[nodiscard]] std::optional<std::string> find_event(std::string_view event) const;
    // Encodes `event=0xc0,inv`, where a term may also name one of its events. Throws Error.
    [[nodiscard]] Configs encode(std::string_view terms) const;
};

// Reads its folder on first need.
class Pmus {
public:
    explicit Pmus(std::string folder) : folder_{std::move(folder)} {}

    [[nodiscard]] std::span<const Pmu> all() const;
    // One for each type of core.
    [[nodiscard]] std::vector<const Pmu*> cores() const;
    // The PMU of that name, or else the boxes that it stands for: `imc` for `uncore_imc_0`, and
    // `cpu` for every type of core.
    [[nodiscard]] std::vector<const Pmu*> named(std::string_view name) const;

private:
    std::string folder_;
    mutable std::once_flag scanned_;
    mutable std::vector<Pmu> pmus_;
};

}  // namespace tallis::sources::perf
