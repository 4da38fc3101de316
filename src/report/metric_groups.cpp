#include "report/metric_groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "core/text.hpp"

namespace tallis::report {
namespace {

constexpr std::size_t largest_group = 65536;

std::optional<double> as_number(std::string_view term) {
    double number = 0;
    const auto [end, error] = std::from_chars(term.begin(), term.end(), number);
    return error == std::errc{} && end == term.end() ? std::optional{number} : std::nullopt;
}

double apply(core::Operation operation, double left, double right) {
    if (operation == core::Operation::add) return left + right;
    if (operation == core::Operation::subtract) return left - right;
    return operation == core::Operation::multiply ? left * right : left / right;
}

MetricGroup read_group(const std::string& path) {
    const std::optional<std::string> text = core::read_file(path, largest_group);
    if (!text) {
        const std::string cause = std::strerror(errno);
        core::Refusal{Status::invalid, "cannot read the group " + core::quote(path) + ": " + cause,
                      "give a text file of at most 64 KiB"}
            .raise();
    }
    if (text->find('\0') != std::string::npos) {
        core::Refusal{Status::invalid, "the group " + core::quote(path) + " is UTF-16, or no text",
                      "save it as UTF-8"}
            .raise();
    }
    MetricGroup group = parse_group(*text, path);
    if (group.names.empty()) group.names.push_back(std::filesystem::path{path}.stem());
    return group;
}

MetricGroup find_group(std::string_view name) {
    if (name.find('/') != std::string_view::npos) return read_group(std::string{name});
    std::string known;
    for (MetricGroup& group : metric_groups()) {
        for (const std::string& own : group.names)
            if (core::same_name(own, name)) return std::move(group);
        known += (known.empty() ? "" : ", ") + core::printable(group.names.front());
    }
    core::Refusal{Status::unknown_event, "unknown metric group " + core::quote(name),
                  "use " + known + ", or the path of a file, such as ./mine.txt"}
        .raise();
}

}  // namespace

MetricFormula::MetricFormula(std::string_view name, std::string_view formula)
    : name_{core::printable(name)} {
    core::ParsedFormula parsed = core::parse_formula(formula);
    steps_ = std::move(parsed.steps);
    for (const std::string_view term : parsed.terms)
        terms_.emplace_back(core::same_name(term, elapsed_term) ? elapsed_term : term);
}

std::vector<std::string> MetricFormula::inputs() const {
    std::vector<std::string> inputs = terms_;
    std::erase_if(inputs, [](const std::string& term) { return as_number(term).has_value(); });
    return inputs;
}

std::optional<double> MetricFormula::evaluate(
    const std::function<double(const std::string&)>& value_of) const {
    std::vector<double> stack;
    for (const core::Step& step : steps_) {
        if (step.operation == core::Operation::constant) {
            stack.push_back(static_cast<double>(step.operand));
        } else if (step.operation == core::Operation::term) {
            const std::string& term = terms_[static_cast<std::size_t>(step.operand)];
            const std::optional<double> number = as_number(term);
            stack.push_back(number ? *number : value_of(term));
        } else {
            const double right = stack.back();
            stack.pop_back();
            stack.back() = apply(step.operation, stack.back(), right);
        }
        if (!std::isfinite(stack.back())) return std::nullopt;
    }
    return stack.back();
}

MetricGroup parse_group(std::string_view text, std::string_view source) {
    const auto fail = [&](const std::string& fault) {
        core::Refusal{Status::invalid, "the group " + core::quote(source) + ' ' + fault,
                      "write lines of `names: A, B`, `about: TEXT` and `METRIC = FORMULA`"}
            .raise();
    };
    MetricGroup group;
    for (const std::string_view line : core::data_lines(text)) {
        std::string_view rest = line;
        const std::string_view key = core::take_until(rest, ':');
        if (core::same_name(key, "about")) {
            group.about = core::printable(core::trimmed(rest));
        } else if (core::same_name(key, "names")) {
            while (!rest.empty())
                if (const auto name = core::take_until(rest, ','); !name.empty())
                    group.names.emplace_back(name);
        } else {
            rest = line;
            const std::string_view name = core::take_until(rest, '=');
            if (name.empty() || rest.empty()) fail("has the line " + core::quote(line));
            try {
                group.metrics.emplace_back(name, core::trimmed(rest));
            } catch (const Error& error) {
                throw Error{error.status(),
                            fmt::format("in the group {}, {}", core::quote(source), error.what())};
            }
        }
    }
    if (group.metrics.empty()) fail("has no metric");
    return group;
}

std::vector<MetricGroup> metric_groups() {
    std::vector<MetricGroup> groups;
    const char* variable = std::getenv("TALLIS_GROUPS");
    for (std::string_view folders = variable != nullptr ? variable : ""; !folders.empty();) {
        const std::string folder{core::take_until(folders, ':')};
        if (std::error_code error;
            !folder.empty() && !std::filesystem::is_directory(folder, error)) {
            core::Refusal{Status::invalid,
                          "TALLIS_GROUPS names " + core::quote(folder) + ", which is no folder",
                          "give folders of .txt files, with colons between them"}
                .raise();
        }
        for (const std::string& name : core::list_folder(folder))
            if (core::same_name(std::filesystem::path{name}.extension().native(), ".txt"))
                groups.push_back(read_group((folder + '/').append(name)));
    }
    for (const std::string_view text : {
#include "groups.inc"
         })
        groups.push_back(parse_group(text, "built in"));
    return groups;
}

std::vector<MetricFormula> metrics_of(std::string_view list) {
    std::vector<MetricFormula> metrics;
    std::vector<std::vector<std::string>> seen;
    while (!list.empty()) {
        const std::string_view name = core::take_until(list, ',');
        if (name.empty()) continue;
        const MetricGroup group = find_group(name);
        if (name.find('/') == std::string_view::npos) {
            if (std::find(seen.begin(), seen.end(), group.names) != seen.end()) continue;
            seen.push_back(group.names);
        }
        metrics.insert(metrics.end(), group.metrics.begin(), group.metrics.end());
    }
    if (metrics.empty())
        core::Refusal{Status::invalid, "the list of groups is empty", "see `tallis list --groups`"}
            .raise();
    return metrics;
}

}  // namespace tallis::report
