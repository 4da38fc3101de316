// Which vector and floating-point events an instruction adds to. Mnemonics spell out the operation,
// the precision and whether it is packed, so they are read rather than listed.
#include <algorithm>
#include <optional>
#include <string_view>

#include "translator/decode/zydis.hpp"

namespace tallis::translator {
namespace {

struct Stem {
    std::string_view name;
    Event operation;
};

constexpr std::array stems{
    Stem{"add", Event::add_instructions},      Stem{"sub", Event::add_instructions},
    Stem{"subr", Event::add_instructions},     Stem{"addsub", Event::add_instructions},
    Stem{"hadd", Event::add_instructions},     Stem{"hsub", Event::add_instructions},
    Stem{"min", Event::add_instructions},      Stem{"max", Event::add_instructions},
    Stem{"mul", Event::multiply_instructions}, Stem{"div", Event::divide_instructions},
    Stem{"divr", Event::divide_instructions},  Stem{"sqrt", Event::square_root_instructions},
    Stem{"dp", Event::fma_instructions},       Stem{"fmadd", Event::fma_instructions},
    Stem{"fmsub", Event::fma_instructions},    Stem{"fnmadd", Event::fma_instructions},
    Stem{"fnmsub", Event::fma_instructions},   Stem{"fmaddsub", Event::fma_instructions},
    Stem{"fmsubadd", Event::fma_instructions},
};

std::optional<Event> operation_named(std::string_view stem) {
    const auto* found = std::ranges::find(stems, stem, &Stem::name);
    return found == stems.end() ? std::nullopt : std::optional{found->operation};
}

Event after(Event event, unsigned steps) {
    return static_cast<Event>(static_cast<unsigned>(event) + steps);
}

void add_pair(Weights& weights, Event instructions, unsigned operations) {
    weights.add(instructions);
    weights.add(after(instructions, 1), operations);
}

void weigh_x87(std::string_view name, Weights& weights) {
    name.remove_prefix(name.starts_with("fi") ? 2 : 1);
    if (name.ends_with('p')) name.remove_suffix(1);
    if (const std::optional<Event> operation = operation_named(name)) {
        for (const Event event : {Event::fp_instructions, Event::x87_instructions, *operation}) {
            add_pair(weights, event, 1);
        }
    }
}

bool is_scalar(std::string_view name) {
    if (name == "movd" || name == "movq" || name == "movw") return true;
    if (name.starts_with("cvt") && (name.ends_with("2si") || name.ends_with("2usi"))) {
        return true;
    }
    if (name.starts_with('p') || name.starts_with("broadcast")) return false;
    return name.ends_with("ss") || name.ends_with("sd") || name.ends_with("sh");
}

// `name` is a stem, perhaps the digits of an FMA's operand order, and a suffix such as "pd".
void weigh_floating_point(std::string_view name, unsigned register_bits, Weights& weights) {
    if (name.size() < 4) return;
    const char precision = name.back();
    const char packing = name[name.size() - 2];
    name.remove_suffix(2);
    const std::optional<Event> operation =
        operation_named(name.substr(0, name.find_first_of("123")));
    if (!operation || (packing != 'p' && packing != 's')) return;

    const unsigned element_bits = precision == 'h' ? 16 : (precision == 's' ? 32 : 64);
    const unsigned lanes = packing == 's' ? 1 : register_bits / element_bits;
    const unsigned operations = lanes * (operation == Event::fma_instructions ? 2 : 1);
    add_pair(weights, Event::fp_instructions, operations);
    add_pair(weights, *operation, operations);
    if (precision == 'h') {
        add_pair(weights, Event::half_instructions, operations);
        return;
    }
    const bool single = precision == 's';
    add_pair(weights, single ? Event::single_instructions : Event::double_instructions, operations);
    // The pairs run scalar, 128, 256, 512, vector.
    const Event scalar =
        single ? Event::single_scalar_instructions : Event::double_scalar_instructions;
    if (packing == 's') {
        add_pair(weights, scalar, operations);
        return;
    }
    const auto width = static_cast<unsigned>(std::countr_zero(register_bits / 64));
    add_pair(weights, after(scalar, 2 * width), operations);
    add_pair(weights, after(scalar, 8), operations);
}

// The widest explicit mm, xmm, ymm or zmm operand, in bits.
unsigned widest_register(Decoded& decoded) {
    unsigned widest = 0;
    for (const ZydisDecodedOperand& operand :
         decoded.operands().first(decoded->operand_count_visible)) {
        if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
        const ZydisRegister name = operand.reg.value;
        const bool is_mmx = name >= ZYDIS_REGISTER_MM0 && name <= ZYDIS_REGISTER_MM7;
        widest = std::max(widest, is_mmx ? 64 : vector_size(name));
    }
    return widest;
}

}  // namespace

void weigh_arithmetic(Decoded& decoded, Instruction& instruction) {
    if (decoded->mnemonic == ZYDIS_MNEMONIC_DIV || decoded->mnemonic == ZYDIS_MNEMONIC_IDIV)
        instruction.weights.add(Event::integer_divides);
    const bool is_x87 = decoded->meta.category == ZYDIS_CATEGORY_X87_ALU;
    if (!is_x87 && decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT) return;
    std::string_view name = ZydisMnemonicGetString(decoded->mnemonic);
    if (is_x87) {
        weigh_x87(name, instruction.weights);
        return;
    }
    const unsigned register_bits = widest_register(decoded);
    if (register_bits == 0) return;
    if (name.starts_with('v')) name.remove_prefix(1);
    if (!is_scalar(name)) instruction.weights.add(Event::vector_instructions);
    weigh_floating_point(name, register_bits, instruction.weights);
}

}  // namespace tallis::translator
