// The CPUID instruction of x86-64.
#pragma once

#include <cpuid.h>

namespace tallis::pmc {

struct Cpuid {
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
};

// All zeros for a leaf that the processor lacks.
inline Cpuid cpuid(unsigned leaf) {
    Cpuid result;
    __get_cpuid_count(leaf, 0, &result.eax, &result.ebx, &result.ecx, &result.edx);
    return result;
}

}  // namespace tallis::pmc
