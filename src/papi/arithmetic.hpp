// PAPI's formulas, over terms N0, N1 and so on, rewritten as the core's.
//
// PAPI computes with real numbers and the core with whole ones. So a formula becomes one fraction,
// and its only division comes last: `N0/N1*100` does not round to a multiple of 100.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/formula.hpp"

namespace tallis::papi {

// Each part is an operand of the core's, with no division in it.
struct Fraction {
    std::string numerator;
    std::string denominator = "1";
};

constexpr char symbol_of(core::Operation operation) {
    return "+-*/"[static_cast<int>(operation) - static_cast<int>(core::Operation::add)];
}

// Of an event's name, or of a result of the two below.
Fraction fraction_of(std::string_view formula);

// `N0|N1|2|*|+|` and `N0+N1*2`. They throw on bad syntax, and on a result too large for the core.
std::string from_postfix(std::string_view postfix, std::span<const Fraction> terms);
std::string from_infix(std::string_view infix, std::span<const Fraction> terms);

}  // namespace tallis::papi
