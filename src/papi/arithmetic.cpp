#include "papi/arithmetic.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "core/event_name.hpp"
#include "core/refusal.hpp"

namespace tallis::papi {
namespace {

using core::Operation;

constexpr std::string_view symbols = "+-*/";
constexpr std::string_view division = " / ";

[[noreturn]] void reject(const std::string& cause) {
    core::Refusal{Status::invalid, cause,
                  "join the terms N0, N1... and numbers with + - * /, as in N0+2*N1 or N0|2|N1|*|+"}
        .raise();
}

std::string product(const std::string& left, const std::string& right) {
    if (left == "1" || right == "1") return left == "1" ? right : left;
    return left + " * " + right;
}

Fraction combine(char symbol, const Fraction& left, const Fraction& right) {
    const std::string common = product(left.denominator, right.denominator);
    if (symbol == '*') return {product(left.numerator, right.numerator), common};
    const std::string first = product(left.numerator, right.denominator);
    const std::string second = product(right.numerator, left.denominator);
    if (symbol == '/') return {first, second};
    return {'(' + first + ' ' + symbol + ' ' + second + ')', common};
}

Fraction operand(std::string_view token, std::span<const Fraction> terms) {
    if (token.starts_with('N') || token.starts_with('n')) {
        std::size_t term = 0;
        const auto [end, error] = std::from_chars(token.begin() + 1, token.end(), term);
        if (error != std::errc{} || end != token.end() || term >= terms.size())
            reject(core::quote(token) + " is none of the " + std::to_string(terms.size()) +
                   " terms");
        return terms[term];
    }
    Fraction number{std::string{token}};
    if (const std::size_t point = token.find('.'); point != std::string_view::npos) {
        number.numerator.erase(point, 1);
        number.denominator.append(token.size() - point - 1, '0');
    }
    if (number.numerator.empty() ||
        number.numerator.find_first_not_of("0123456789") != std::string::npos)
        reject(core::quote(token) + " is no term, number or operator");
    return number;
}

std::string from_tokens(std::span<const std::string> tokens, std::span<const Fraction> terms) {
    std::vector<Fraction> stack;
    for (const std::string& token : tokens) {
        if (token.size() == 1 && symbols.find(token[0]) != std::string_view::npos) {
            if (stack.size() < 2) reject(core::quote(token) + " lacks an operand");
            stack.end()[-2] = combine(token[0], stack.end()[-2], stack.back());
            stack.pop_back();
        } else {
            stack.push_back(operand(token, terms));
        }
        if (stack.back().numerator.size() + stack.back().denominator.size() >
                core::longest_formula ||
            stack.size() > 4 * core::deepest_formula)
            reject("the formula is too large, once its terms are written out");
    }
    if (stack.size() != 1) reject("the formula lacks an operator or a term");
    const auto& [numerator, denominator] = stack.back();
    std::string formula = numerator;
    if (denominator != "1") formula.append(division).append('(' + denominator + ')');
    if (core::parse_formula(formula).terms.empty()) reject("the formula uses no event");
    return formula;
}

}  // namespace

Fraction fraction_of(std::string_view formula) {
    const std::size_t at = formula.find(division);
    if (at == std::string_view::npos) return {std::string{formula}};
    return {std::string{formula.substr(0, at)}, std::string{formula.substr(at + division.size())}};
}

std::string from_postfix(std::string_view postfix, std::span<const Fraction> terms) {
    std::vector<std::string> tokens;
    while (!postfix.empty()) {
        const std::string_view token = postfix.substr(0, postfix.find('|'));
        postfix.remove_prefix(std::min(token.size() + 1, postfix.size()));
        if (!core::trimmed(token).empty()) tokens.emplace_back(core::trimmed(token));
    }
    return from_tokens(tokens, terms);
}

std::string from_infix(std::string_view infix, std::span<const Fraction> terms) {
    // The core's parser wants spaces around its operators.
    std::string spaced;
    for (const char letter : infix) {
        const bool is_operator = symbols.find(letter) != std::string_view::npos;
        spaced += is_operator ? std::string{' ', letter, ' '} : std::string{letter};
    }
    const core::ParsedFormula formula = core::parse_formula(spaced);
    std::vector<std::string> tokens;
    for (const auto& [operation, value] : formula.steps) {
        if (operation == Operation::term)
            tokens.emplace_back(formula.terms[static_cast<std::size_t>(value)]);
        else if (operation == Operation::constant)
            tokens.push_back(std::to_string(value));
        else
            tokens.emplace_back(1, symbol_of(operation));
    }
    return from_tokens(tokens, terms);
}

}  // namespace tallis::papi
