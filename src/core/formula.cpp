#include "core/formula.hpp"

#include <charconv>
#include <string>
#include <utility>

#include "core/event_name.hpp"
#include "core/refusal.hpp"

namespace tallis::core {
namespace {

class Parser {
public:
    explicit Parser(std::string_view text) : text_{text}, rest_{text} {}

    ParsedFormula parse() && {
        if (text_.size() > longest_formula)
            fail("is over " + std::to_string(longest_formula) + " bytes");
        advance();
        sum(0);
        if (!token_.empty()) fail("has " + quote(token_) + " where an operator should be");
        return std::move(formula_);
    }

private:
    void advance() {
        rest_ = trimmed(rest_);
        const bool parenthesis = rest_.starts_with('(') || rest_.starts_with(')');
        token_ = rest_.substr(0, parenthesis ? 1 : rest_.find_first_of("() \t\r\n"));
        rest_.remove_prefix(token_.size());
    }

    void sum(std::size_t depth) {
        product(depth);
        while (token_ == "+" || token_ == "-") {
            const Operation operation = token_ == "+" ? Operation::add : Operation::subtract;
            advance();
            product(depth);
            formula_.steps.push_back({operation});
        }
    }

    void product(std::size_t depth) {
        operand(depth);
        while (token_ == "*" || token_ == "/") {
            const Operation operation = token_ == "*" ? Operation::multiply : Operation::divide;
            advance();
            operand(depth);
            formula_.steps.push_back({operation});
        }
    }

    void operand(std::size_t depth) {
        if (token_ == "(") {
            if (depth == deepest_formula)
                fail("nests deeper than " + std::to_string(deepest_formula));
            advance();
            sum(depth + 1);
            if (token_ != ")") fail("lacks a ')'");
        } else if (token_.find_first_not_of("+-*/)") == std::string_view::npos) {
            fail("lacks an event or a number " +
                 (token_.empty() ? "at its end" : "before " + quote(token_)));
        } else if (token_.find_first_not_of("0123456789") == std::string_view::npos) {
            Step& step = formula_.steps.emplace_back();
            if (std::from_chars(token_.begin(), token_.end(), step.operand).ec != std::errc{})
                fail("has a number beyond 63 bits");
        } else {
            formula_.steps.push_back({Operation::term, std::ssize(formula_.terms)});
            formula_.terms.push_back(token_);
        }
        advance();
    }

    [[noreturn]] void fail(const std::string& fault) const {
        Refusal{Status::invalid, "the formula " + quote(text_) + ' ' + fault,
                "join events and whole numbers with + - * / between spaces, as in "
                "'2 * (loads + stores)'"}
            .raise();
    }

    std::string_view text_;
    std::string_view rest_;
    std::string_view token_;
    ParsedFormula formula_;
};

}  // namespace

ParsedFormula parse_formula(std::string_view text) {
    return Parser{text}.parse();
}

bool is_additive(std::span<const Step> steps) {
    std::vector<bool> varies;
    for (const Step& step : steps) {
        if (step.operation == Operation::term || step.operation == Operation::constant) {
            varies.push_back(step.operation == Operation::term);
            continue;
        }
        const bool right = varies.back();
        varies.pop_back();
        const bool left = varies.back();
        const bool allowed = step.operation == Operation::multiply ? !(left && right)
                             : step.operation == Operation::divide ? !(left || right)
                                                                   : left == right;
        if (!allowed) return false;
        varies.back() = left || right;
    }
    return !varies.empty() && varies.back();
}

std::optional<std::int64_t> apply(Operation operation, std::int64_t left, std::int64_t right) {
    std::int64_t result = 0;
    bool undefined = true;
    switch (operation) {
        case Operation::add: undefined = __builtin_add_overflow(left, right, &result); break;
        case Operation::subtract: undefined = __builtin_sub_overflow(left, right, &result); break;
        case Operation::multiply: undefined = __builtin_mul_overflow(left, right, &result); break;
        case Operation::divide:
            undefined = right == 0 || (right == -1 && left == INT64_MIN);
            if (!undefined) result = left / right;
            break;
        case Operation::term:
        case Operation::constant: break;
    }
    return undefined ? std::nullopt : std::optional{result};
}

}  // namespace tallis::core
