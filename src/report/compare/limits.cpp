// Limits on growth: their syntax, and which changes break them.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "report/compare/comparison.hpp"

namespace tallis::report {
namespace {

[[noreturn]] void raise_unusable(const Limit& limit, const std::string& cause, const char* fix) {
    core::Refusal{Status::invalid,
                  "cannot apply the limit " + core::quote(limit.text) + ": " + cause, fix}
        .raise();
}

// A region by its path or its own name; a function with or without its types.
bool is_called(const Change& change, const std::string& name) {
    if (change.subject == Subject::region)
        return name == "*" || change.name == name || change.name.ends_with('/' + name);
    if (change.subject != Subject::function) return false;
    // Only a template's name has a return type before it.
    const std::string padded = ' ' + change.name + '(';
    const std::size_t start = padded.find(' ' + name);
    const std::size_t end = start + 1 + name.size();
    return start <= padded.find('(') && (padded[end] == '(' || padded[end] == '<');
}

// What a limit is on: the first kind of subject that it fits.
std::vector<const Change*> subjects_of(const Comparison& comparison, const Limit& limit) {
    std::vector<const Change*> found;
    for (const Change& change : comparison.changes) {
        if (!found.empty() && change.subject != found[0]->subject) break;
        if (!core::same_name(change.event, limit.event)) continue;
        if (limit.name.empty() ? change.subject != Subject::function
                               : is_called(change, limit.name))
            found.push_back(&change);
    }
    if (std::ranges::any_of(found, [](const Change* one) { return one->next.has_value(); }))
        return found;
    raise_unusable(limit,
                   limit.name.empty()
                       ? "the files do not both have that event"
                       : "no region or function of that name has that event in both files",
                   "check the names against `tallis report`");
}

bool breaks(const Change& change, const Limit& limit) {
    if (!change.missing.empty()) return true;
    if (change.is_perturbed) {
        raise_unusable(limit, "that event was slowed by exact counting",
                       "count it in runs of its own, with `tallis stat -r 10 --save FILE`");
    }
    if (change.is_noisy && !change.difference.margin) {
        raise_unusable(
            limit, "that event varies from run to run, and a single run does not show by how much",
            "put the limit on an exact event (--stable), or on the total of several runs (-r 10)");
    }
    const long double allowed =
        limit.is_percent ? limit.amount * std::abs(change.base.value_or(0)) / 100 : limit.amount;
    return change.difference.value - change.difference.margin.value_or(0) > allowed;
}

}  // namespace

Limit parse_limit(std::string_view text) {
    text = core::trimmed(text);
    Limit limit{.text = std::string{text}};
    const std::size_t equals = std::min(text.rfind('='), text.size());
    const std::string_view subject = text.substr(0, equals);
    const std::size_t sign = std::min(subject.find('@'), subject.size());
    limit.event = core::trimmed(subject.substr(0, sign));
    limit.name = core::trimmed(subject.substr(std::min(sign + 1, subject.size())));

    std::string_view amount = core::trimmed(text.substr(std::min(equals + 1, text.size())));
    limit.is_percent = amount.ends_with('%');
    if (limit.is_percent) amount = core::trimmed(amount.substr(0, amount.size() - 1));
    if (amount.starts_with('+')) amount.remove_prefix(1);
    double number = -1;
    const auto [end, error] = std::from_chars(amount.begin(), amount.end(), number);
    limit.amount = number;
    if (error == std::errc{} && end == amount.end() && number >= 0 && std::isfinite(number) &&
        !limit.event.empty() && limit.name.empty() == (sign == subject.size()))
        return limit;
    core::Refusal{Status::invalid, core::quote(text) + " is not a limit",
                  "write instructions=1%, instructions=5000 or instructions@NAME=0.5%"}
        .raise();
}

std::vector<Verdict> judge(const Comparison& comparison, std::span<const Limit> limits) {
    std::vector<Verdict> verdicts;
    for (const Limit& limit : limits) {
        for (const Change* change : subjects_of(comparison, limit))
            verdicts.push_back({&limit, change, !comparison.ended_alike || breaks(*change, limit)});
    }
    return verdicts;
}

}  // namespace tallis::report
