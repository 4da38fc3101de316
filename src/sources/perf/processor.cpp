#include "sources/perf/processor.hpp"

#include <regex.h>

#include <array>
#include <cinttypes>
#include <cstdio>

#include "core/text.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace tallis::sources::perf {

std::string processor_identity() {
    std::array<char, 64> text{};
#if defined(__x86_64__)
    std::array<unsigned, 4> vendor{};  // three words of text, and its terminator
    std::array<unsigned, 3> unused{};
    unsigned version = 0;
    __cpuid(0, unused[0], vendor[0], vendor[2], vendor[1]);
    __cpuid(1, version, unused[0], unused[1], unused[2]);
    const unsigned base = version >> 8U & 0xfU;
    const unsigned family = base == 0xf ? base + (version >> 20U & 0xffU) : base;
    const unsigned model = (version >> 4U & 0xfU) | (family >= 6 ? version >> 12U & 0xf0U : 0);
    std::snprintf(text.data(), text.size(), "%.12s-%u-%X-%X",
                  reinterpret_cast<const char*>(vendor.data()), family, model, version & 0xfU);
#else
    const auto midr = core::parse_number(
        core::read_file("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1").value_or(""));
    std::snprintf(text.data(), text.size(), "0x%016" PRIx64, midr.value_or(0) & 0xff0ffff0U);
#endif
    return text.data();
}

bool processor_matches(std::string_view pattern, const std::string& identity) {
    regex_t expression{};
    const std::string whole = "^(" + std::string{pattern} + ")(-[[:xdigit:]])?$";
    if (regcomp(&expression, whole.c_str(), REG_EXTENDED | REG_NOSUB | REG_ICASE) != 0)
        return false;
    const bool matches = regexec(&expression, identity.c_str(), 0, nullptr, 0) == 0;
    regfree(&expression);
    return matches;
}

}  // namespace tallis::sources::perf
