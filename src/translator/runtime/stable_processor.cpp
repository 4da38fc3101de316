// The processor that cpuid describes under --stable: Intel family 6, model 60, with one core, the
// features of one x86-64 level, and fixed caches.
#include <cpuid.h>

#include <cstring>
#include <string_view>

#include "translator/runtime/stable.hpp"

namespace tallis::translator {
namespace {

constexpr std::uint32_t extended = 0x8000'0000;
constexpr std::uint32_t last_leaf = 0xd;
constexpr std::uint32_t signature = 0x306c3;
constexpr std::uint32_t line_size = 64;

struct Features {
    std::uint32_t leaf_1_ecx = 0;
    std::uint32_t leaf_7_ebx = 0;
    std::uint32_t extended_ecx = 0;
};

Features features_of(unsigned level) {
    constexpr std::array<Features, 3> added{{
        {bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B, 0,
         bit_LAHF_LM},
        {bit_AVX | bit_FMA | bit_F16C | bit_MOVBE | bit_XSAVE | bit_OSXSAVE,
         bit_AVX2 | bit_BMI | bit_BMI2, bit_LZCNT},
        {0, bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL, 0},
    }};
    Features all;
    for (unsigned step = 0; step + 1 < level && step < added.size(); ++step) {
        all.leaf_1_ecx |= added[step].leaf_1_ecx;
        all.leaf_7_ebx |= added[step].leaf_7_ebx;
        all.extended_ecx |= added[step].extended_ecx;
    }
    return all;
}

CpuidLeaf text_leaf(std::string_view text) {
    std::array<std::uint32_t, 4> words{};
    std::memcpy(words.data(), text.data(), std::min(text.size(), sizeof words));
    return {words[0], words[1], words[2], words[3]};
}

CpuidLeaf cache_leaf(std::uint32_t index) {
    struct Cache {
        std::uint32_t type;  // data, instructions, both
        std::uint32_t level;
        std::uint32_t ways;
        std::uint32_t kibibytes;
    };
    constexpr std::array<Cache, 4> caches{
        {{1, 1, 8, 32}, {2, 1, 8, 32}, {3, 2, 8, 256}, {3, 3, 16, 8192}}};
    constexpr std::uint32_t self_initializing = 0x100;
    if (index >= caches.size()) return {};
    const Cache& cache = caches[index];
    return {cache.type | cache.level << 5U | self_initializing,
            (cache.ways - 1) << 22U | (line_size - 1),
            cache.kibibytes * 1024 / cache.ways / line_size - 1, 0};
}

// Offsets must be the real ones, since the real XSAVE uses them. The sizes cover either vendor's.
CpuidLeaf state_leaf(std::uint32_t part, std::uint64_t parts) {
    if (part == 0) {
        const std::uint32_t size = (parts & bit_of(StatePart::opmask)) != 0 ? 2688 : 832;
        return {static_cast<std::uint32_t>(parts), size, size, 0};
    }
    if (part == 1 || part >= processor().extents.size() || (parts >> part & 1U) == 0) return {};
    return {processor().extents[part].size, processor().extents[part].offset, 0, 0};
}

}  // namespace

bool can_pretend_level(unsigned level) {
    const Features wanted = features_of(level);
    return level >= 1 && level <= 4 && (level < 4 || processor().has_avx512) &&
           (wanted.leaf_1_ecx & ~cpuid(1).ecx) == 0 && (wanted.leaf_7_ebx & ~cpuid(7).ebx) == 0 &&
           (wanted.extended_ecx & ~cpuid(extended + 1).ecx) == 0;
}

std::uint64_t StableWorld::state_parts() const {
    const std::uint64_t avx =
        bit_of(StatePart::x87) | bit_of(StatePart::xmm) | bit_of(StatePart::ymm_upper);
    return level_ < 4 ? avx : processor().saved_parts;
}

CpuidLeaf StableWorld::leaf(std::uint32_t number, std::uint32_t subleaf) const {
    constexpr std::uint32_t has_x87_and_tsc = 0x11;
    constexpr std::uint32_t has_clflush = 1U << 19U;
    constexpr std::uint32_t baseline = has_x87_and_tsc | has_clflush | bit_CMPXCHG8B | bit_CMOV |
                                       bit_MMX | bit_FXSAVE | bit_SSE | bit_SSE2;
    constexpr std::uint32_t has_syscall_and_nx = 1U << 11U | 1U << 20U;
    constexpr std::string_view brand{"Tallis stable processor"};
    const Features features = features_of(level_);
    switch (number) {
        case 0: return {last_leaf, signature_INTEL_ebx, signature_INTEL_ecx, signature_INTEL_edx};
        case 1:
            return {signature, 1U << 16U | (line_size / 8) << 8U, features.leaf_1_ecx, baseline};
        case 2: return {0xff01, 0, 0, 0};  // says to ask leaf 4
        case 4: return cache_leaf(subleaf);
        case 7: return {0, subleaf == 0 ? features.leaf_7_ebx : 0, 0, 0};
        case 0xb:
            return subleaf < 2 ? CpuidLeaf{0, 1, (subleaf + 1) << 8U | subleaf, 0}
                               : CpuidLeaf{0, 0, subleaf, 0};
        case 0xd: return level_ >= 3 ? state_leaf(subleaf, state_parts()) : CpuidLeaf{};
        case extended: return {extended + 8, 0, 0, 0};
        case extended + 1: return {0, 0, features.extended_ecx, has_syscall_and_nx | bit_LM};
        case extended + 2: return text_leaf(brand);
        case extended + 3: return text_leaf(brand.substr(16));
        case extended + 6: return {0, 0, 256U << 16U | 6U << 12U | line_size, 0};
        case extended + 8: return {48U << 8U | 39U, 0, 0, 0};  // virtual and physical address bits
        default: return {};
    }
}

bool StableWorld::identify(const Instruction& instruction, Context& context) const {
    using enum Register;
    constexpr std::uint8_t cpuid_opcode = 0xa2;
    const auto subleaf = static_cast<std::uint32_t>(context[rcx]);
    if (instruction.code().back() != cpuid_opcode) {
        if (subleaf != 0) return false;
        context[rax] = state_parts();
        context[rdx] = 0;
        return true;
    }
    const CpuidLeaf answer = leaf(static_cast<std::uint32_t>(context[rax]), subleaf);
    context[rax] = answer.eax;
    context[rbx] = answer.ebx;
    context[rcx] = answer.ecx;
    context[rdx] = answer.edx;
    return true;
}

}  // namespace tallis::translator
