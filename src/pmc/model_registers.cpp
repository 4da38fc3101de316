#include "pmc/model_registers.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>

#include "core/refusal.hpp"
#include "pmc/live_counter.hpp"

#if defined(__x86_64__)
#include "pmc/cpuid.hpp"
#endif

namespace tallis::pmc {

ModelRegisters::ModelRegisters(int cpu, const std::string& folder) {
    const std::string path = folder + '/' + std::to_string(cpu) + "/msr";
    bool forbidden = false;
    for (const std::string& device : {path, path + "_safe"}) {
        device_ = core::Descriptor{
            static_cast<int>(syscall(SYS_openat, AT_FDCWD, device.c_str(), O_RDONLY | O_CLOEXEC))};
        if (device_) break;
        forbidden = forbidden || errno == EACCES || errno == EPERM;
    }
    if (device_)
        obstacle_ = "the processor, the hypervisor or msr-safe's list refuses that register.";
    else if (forbidden)
        obstacle_ = core::Reason{"this user may not read " + path, "run as root"}.text();
    else
        obstacle_ = core::Reason{"there is no " + path, "run `modprobe msr` as root"}.text();
#if defined(__aarch64__)
    if (!device_) obstacle_ = "Arm shows that register only to the kernel.";
#endif
}

std::optional<std::uint64_t> ModelRegisters::read(std::uint32_t address) const {
    std::uint64_t value = 0;
    const long got = syscall(SYS_pread64, device_.number(), &value, sizeof value, off_t{address});
    return got == sizeof value ? std::optional{value} : std::nullopt;
}

void ModelRegisters::report(Report& report, const std::string& name, std::uint32_t address) const {
    if (const auto value = read(address))
        report.word(name, *value, "MSR 0x" + hexadecimal(address).substr(10));
    else
        report.unknown(name, obstacle_);
}

CounterBank CounterBank::of_this_cpu() {
#if defined(__x86_64__)
    const Cpuid intel = cpuid(0xa);
    if ((intel.eax & 0xffU) != 0)
        return {false, intel.eax >> 8U & 0xffU, intel.edx & 0x1fU, intel.eax >> 16U & 0xffU};
    // Without the core extension, there are only the four counters of the oldest layout.
    if ((cpuid(0x8000'0001).ecx >> 23U & 1U) == 0) return {};
    const Cpuid second_version = cpuid(0x8000'0022);
    return {true, (second_version.eax & 1U) != 0 ? second_version.ebx & 0xfU : 6, 0, 48};
#else
    return {};
#endif
}

std::vector<CounterAddresses> CounterBank::counters() const {
    std::vector<CounterAddresses> all;
    for (std::uint32_t number = 0; number < general; ++number) {
        if (amd)
            all.push_back({number, 0xc001'0201 + 2 * number, 0xc001'0200 + 2 * number});
        else if (number < 8)
            all.push_back({number, 0xc1 + number, 0x186 + number});
        else  // the first range has no room for more
            all.push_back({number, 0x1900 + 4 * number, 0x1901 + 4 * number});
    }
    for (std::uint32_t number = 0; number < fixed; ++number)
        all.push_back({number | fixed_counter_flag, 0x309 + number, 0x38d});
    return all;
}

}  // namespace tallis::pmc
