#include "translator/platform/processor.hpp"

#include <asm/hwcap2.h>
#include <cpuid.h>
#include <sys/auxv.h>

#include <algorithm>

namespace tallis::translator {
namespace {

Processor ask_processor() {
    constexpr std::uint32_t state_leaf = 0xd;
    constexpr std::uint32_t legacy_area_and_header = 576;
    constexpr std::uint64_t avx = bit_of(StatePart::xmm) | bit_of(StatePart::ymm_upper);
    constexpr std::uint64_t avx512 =
        bit_of(StatePart::opmask) | bit_of(StatePart::zmm_upper) | bit_of(StatePart::zmm_16_to_31);

    Processor found;
    if ((getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) == 0 || (cpuid(1).ecx & bit_OSXSAVE) == 0 ||
        (cpuid(state_leaf, 1).eax & bit_XSAVEOPT) == 0) {
        return found;
    }
    std::uint32_t enabled = 0;
    asm("xgetbv" : "=a"(enabled) : "c"(0) : "edx");
    found.supported = (enabled & avx) == avx;
    constexpr std::uint32_t usual = bit_AVX512VL | bit_AVX512BW | bit_AVX512DQ | bit_AVX512CD;
    const std::uint32_t extensions = cpuid(7).ebx;
    found.has_avx2 = (extensions & bit_AVX2) != 0;
    found.has_avx512 = (enabled & avx512) == avx512 && (extensions & usual) == usual;
    found.saved_parts = enabled & (bit_of(StatePart::x87) | avx | avx512);
    found.signal_parts = found.saved_parts | (enabled & bit_of(StatePart::protection_keys));
    found.signal_state_size = legacy_area_and_header;
    found.extents[0] = {0, 160};
    found.extents[1] = {160, 256};
    for (std::uint32_t part = 2; part < found.extents.size(); ++part) {
        if ((found.signal_parts >> part & 1U) == 0) continue;
        const CpuidLeaf leaf = cpuid(state_leaf, part);
        found.extents[part] = {leaf.ebx, leaf.eax};
        found.signal_state_size = std::max(found.signal_state_size, leaf.ebx + leaf.eax);
    }
    return found;
}

}  // namespace

CpuidLeaf cpuid(std::uint32_t leaf, std::uint32_t subleaf) {
    CpuidLeaf result;
    __cpuid_count(leaf, subleaf, result.eax, result.ebx, result.ecx, result.edx);
    return result;
}

const Processor& processor() {
    static const Processor found = ask_processor();
    return found;
}

}  // namespace tallis::translator
