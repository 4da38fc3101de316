// Works from the spelling of mnemonics, to share as little as it can with the translator.
#include "classify.hpp"

#include <algorithm>
#include <initializer_list>

namespace oracle {
namespace {

using Words = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view name, Words words) {
    return std::ranges::find(words, name) != words.end();
}

bool starts_with_any(std::string_view name, Words words) {
    return std::ranges::any_of(words, [&](auto word) { return name.starts_with(word); });
}

std::string_view without_v(std::string_view name) {
    return name.substr(name.starts_with('v') ? 1 : 0);
}

// The width of an mm, xmm, ymm or zmm register; 0 for any other.
unsigned vector_bits(ZydisRegister reg) {
    switch (ZydisRegisterGetClass(reg)) {
        case ZYDIS_REGCLASS_MMX: return 64;
        case ZYDIS_REGCLASS_XMM: return 128;
        case ZYDIS_REGCLASS_YMM: return 256;
        case ZYDIS_REGCLASS_ZMM: return 512;
        default: return 0;
    }
}

unsigned widest_explicit_vector(const Instruction& instruction) {
    unsigned bits = 0;
    for (const ZydisDecodedOperand& operand : instruction.operands()) {
        if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand.visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT) {
            bits = std::max(bits, vector_bits(operand.reg.value));
        }
    }
    return bits;
}

void classify_branch(const Tally& tally, Totals& totals) {
    const Instruction& instruction = tally.instruction;
    const std::string_view name = instruction.name();
    if (instruction.is_conditional_branch()) {
        totals["branches"] += tally.runs;
        totals["conditional-branches"] += tally.runs;
        totals["taken-branches"] += tally.taken;
        totals["not-taken-branches"] += tally.runs - tally.taken;
    } else if (is_one_of(name, {"jmp", "call", "ret"})) {
        totals["branches"] += tally.runs;
        totals["unconditional-branches"] += tally.runs;
        if (name == "call") totals["calls"] += tally.runs;
        if (name == "ret") {
            totals["returns"] += tally.runs;
        } else if (instruction.operands()[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            totals["indirect-branches"] += tally.runs;
        }
    }
}

// A gather or scatter has as many elements as both its index and its data register hold.
unsigned operand_bytes(const Instruction& instruction, const ZydisDecodedOperand& operand) {
    if (operand.mem.type != ZYDIS_MEMOP_TYPE_VSIB) return operand.size / 8U;
    const std::string_view name = instruction.name();
    const unsigned index_bits = name[name.rfind("er") + 2] == 'q' ? 64 : 32;
    const unsigned elements = std::min(vector_bits(operand.mem.index) / index_bits,
                                       widest_explicit_vector(instruction) / operand.size);
    return elements * operand.size / 8U;
}

void classify_memory(const Tally& tally, Totals& totals) {
    const Instruction& instruction = tally.instruction;
    if (starts_with_any(instruction.name(), {"lea", "nop", "prefetch", "clflush", "clwb",
                                             "cldemote", "bnd", "vgatherpf", "vscatterpf"}) &&
        instruction.name() != "leave") {
        return;
    }
    unsigned read = 0;
    unsigned written = 0;
    for (const ZydisDecodedOperand& operand : instruction.operands()) {
        if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
        const unsigned bytes = operand_bytes(instruction, operand);
        if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) read += bytes;
        if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) written += bytes;
    }
    const auto add = [&](const std::string& access, unsigned bytes) {
        if (bytes == 0) return;
        totals[access + "s"] += tally.runs;
        totals["loads-and-stores"] += tally.runs;
        totals[access + "-bytes"] +=
            bytes * (instruction.is_repeated() ? tally.iterations : tally.runs);
    };
    add("load", read);
    add("store", written);
    if ((instruction.details().attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
        (instruction.name() == "xchg" && read != 0)) {
        totals["atomic-instructions"] += tally.runs;
    }
}

bool is_scalar(std::string_view mnemonic) {
    const std::string_view name = without_v(mnemonic);
    if (is_one_of(name, {"movd", "movq", "movw"})) return true;
    if (name.starts_with("cvt") && (name.ends_with("2si") || name.ends_with("2usi"))) return true;
    // Packed integer instructions start with p, and their "sd" means signed doublewords.
    if (starts_with_any(name, {"p", "4dp", "broadcast"})) return false;
    return name.ends_with("ss") || name.ends_with("sd") || name.ends_with("sh");
}

// The kind of arithmetic for a mnemonic without its v and its type suffix; empty if there is none.
std::string_view arithmetic_kind(std::string_view stem) {
    if (is_one_of(stem, {"add", "sub", "subr", "addsub", "hadd", "hsub", "min", "max"})) {
        return "add";
    }
    if (stem == "mul") return "multiply";
    if (stem == "div" || stem == "divr") return "divide";
    if (stem == "sqrt") return "square-root";
    const bool fused = starts_with_any(stem, {"fmadd", "fmsub", "fnmadd", "fnmsub"});
    if (stem == "dp" || (fused && !stem.ends_with('c'))) return "fma";
    return {};
}

void add_arithmetic(const Tally& tally, Totals& totals, std::string_view group,
                    unsigned operations) {
    totals[std::string{group} + "-instructions"] += tally.runs;
    totals[std::string{group} + "-operations"] += tally.runs * operations;
}

void classify_x87(const Tally& tally, Totals& totals) {
    std::string_view stem = tally.instruction.name();
    if (!stem.starts_with('f')) return;
    stem.remove_prefix(stem.starts_with("fi") ? 2 : 1);
    if (stem.ends_with('p')) stem.remove_suffix(1);
    const std::string_view kind = arithmetic_kind(stem);
    if (kind.empty()) return;
    for (const std::string_view group : Words{"fp", "x87", kind}) {
        add_arithmetic(tally, totals, group, 1);
    }
}

void classify_simd_arithmetic(const Tally& tally, Totals& totals, unsigned bits) {
    const std::string_view name = without_v(tally.instruction.name());
    const std::string_view suffix = name.substr(name.size() - 2);
    const std::string_view kind = arithmetic_kind(name.substr(0, name.size() - 2));
    if (kind.empty() || !is_one_of(suffix, {"ph", "ps", "pd", "sh", "ss", "sd"})) return;

    static const std::map<char, std::pair<std::string, unsigned>> precisions{
        {'h', {"half", 16}}, {'s', {"single", 32}}, {'d', {"double", 64}}};
    const auto& [precision, lane_bits] = precisions.at(suffix[1]);
    const bool packed = suffix[0] == 'p';
    const unsigned operations = (packed ? bits / lane_bits : 1) * (kind == "fma" ? 2 : 1);
    for (const std::string_view group : Words{"fp", precision, kind}) {
        add_arithmetic(tally, totals, group, operations);
    }
    if (precision == "half") return;
    const std::string width = packed ? std::to_string(bits) : "scalar";
    add_arithmetic(tally, totals, precision + "-" + width, operations);
    if (packed) add_arithmetic(tally, totals, precision + "-vector", operations);
}

}  // namespace

void classify(const Tally& tally, Totals& totals) {
    totals["instructions"] += tally.runs;
    if (tally.instruction.is_system_call()) totals["system-calls"] += tally.runs;
    classify_branch(tally, totals);
    classify_memory(tally, totals);
    const unsigned bits = widest_explicit_vector(tally.instruction);
    if (bits == 0) {
        classify_x87(tally, totals);
        return;
    }
    if (!is_scalar(tally.instruction.name())) totals["vector-instructions"] += tally.runs;
    classify_simd_arithmetic(tally, totals, bits);
}

}  // namespace oracle
