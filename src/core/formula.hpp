// Integer formulas over events, for derived events: `branches - 2 * (calls + returns)`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace tallis::core {

inline constexpr std::size_t longest_formula = 4096;
inline constexpr std::size_t deepest_formula = 16;

enum class Operation : std::uint8_t { term, constant, add, subtract, multiply, divide };

// A formula is a list of steps in postfix order.
struct Step {
    Operation operation = Operation::constant;
    std::int64_t operand = 0;  // the constant, or the number of the term
};

struct ParsedFormula {
    std::vector<Step> steps;
    std::vector<std::string_view> terms;
};

// Operators stand between spaces, since names hold `-` and `/`. Throws Error on bad syntax.
ParsedFormula parse_formula(std::string_view text);

// Empty if the result is undefined or does not fit.
std::optional<std::int64_t> apply(Operation operation, std::int64_t left, std::int64_t right);

// Whether it is a weighted sum of its terms, so that its parts add up to its total.
bool is_additive(std::span<const Step> steps);

template <typename TermValue>
std::optional<std::int64_t> evaluate(std::span<const Step> steps, TermValue&& value_of) {
    // Each level of parentheses holds two values; a term may stand for a formula of its own.
    std::array<std::int64_t, 4 * (deepest_formula + 2)> stack{};
    std::size_t depth = 0;
    for (const Step& step : steps) {
        if (step.operation == Operation::term) {
            stack[depth++] = value_of(static_cast<std::size_t>(step.operand));
        } else if (step.operation == Operation::constant) {
            stack[depth++] = step.operand;
        } else {
            --depth;
            const auto result = apply(step.operation, stack[depth - 1], stack[depth]);
            if (!result) return std::nullopt;
            stack[depth - 1] = *result;
        }
    }
    return stack[0];
}

}  // namespace tallis::core
