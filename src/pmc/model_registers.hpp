// x86's model-specific registers, read through the msr or msr-safe device. They are never written.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/descriptor.hpp"
#include "pmc/report.hpp"

namespace tallis::pmc {

inline constexpr std::uint32_t time_stamp_msr = 0x10;
inline constexpr std::uint32_t apic_base_msr = 0x1b;

class ModelRegisters {
public:
    explicit ModelRegisters(int cpu, const std::string& folder = "/dev/cpu");

    [[nodiscard]] std::optional<std::uint64_t> read(std::uint32_t address) const;
    // The cause and the fix, for when `read` gives nothing.
    [[nodiscard]] const std::string& obstacle() const { return obstacle_; }
    // Adds the register, or why it is unknown.
    void report(Report& report, const std::string& name, std::uint32_t address) const;

private:
    core::Descriptor device_;
    std::string obstacle_;
};

struct CounterAddresses {
    std::uint32_t number = 0;  // as rdpmc takes it
    std::uint32_t value = 0;
    std::uint32_t control = 0;
};

// What CPUID says of the PMU.
struct CounterBank {
    bool amd = false;
    unsigned general = 0;
    unsigned fixed = 0;
    unsigned width = 0;

    // That of the calling thread's CPU; empty on Arm.
    static CounterBank of_this_cpu();
    [[nodiscard]] std::vector<CounterAddresses> counters() const;
};

}  // namespace tallis::pmc
