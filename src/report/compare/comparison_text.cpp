// A comparison, for a terminal or as Markdown.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/event_name.hpp"
#include "report/aligned.hpp"
#include "report/compare/comparison.hpp"
#include "report/text.hpp"

namespace tallis::report {
namespace {

std::string number(long double value, bool with_sign = false) {
    return (with_sign && value >= 0.5 ? "+" : "") +
           with_thousands(fmt::format("{:.0f}", std::round(value) + 0.0L));
}

std::string percent(const Change& change) {
    if (!change.base) return "new";
    if (!change.next) return "gone";
    if (change.difference.value == 0) return "0%";
    if (*change.base == 0) return "";
    const long double share = 100 * change.difference.value / std::abs(*change.base);
    return std::abs(share) < 0.005 ? fmt::format("{}<0.01%", share > 0 ? '+' : '-')
                                   : fmt::format("{:+.2f}%", share);
}

std::string interval(const Change& change) {
    const std::optional<double>& margin = change.difference.margin;
    if (!margin || (*margin == 0 && !change.is_noisy)) return change.is_noisy ? "one run" : "";
    return "+- " + number(*margin) + (change.is_clear() ? "" : ", within noise");
}

class Text {
public:
    Text(const Comparison& comparison, const ComparisonStyle& style)
        : comparison_{comparison}, style_{style} {}

    void add_verdicts(std::span<const Verdict> verdicts) {
        std::map<const Limit*, std::vector<const Change*>> failures;
        for (const Verdict& verdict : verdicts) {
            std::vector<const Change*>& failed = failures[verdict.limit];
            if (verdict.fails) failed.push_back(verdict.change);
        }
        for (const auto& [limit, failed] : failures) {
            if (failed.empty()) add_line("Passed", name(limit->text));
            for (const Change* change : failed)
                add_line("FAILED", name(limit->text) + ": " + account_of(*change));
        }
    }

    void add_tables() {
        const std::vector<const Change*> totals = select(Subject::total, nullptr);
        if (!totals.empty()) add_table("Totals", "event", totals, SIZE_MAX);
        for (const Subject subject : {Subject::region, Subject::function}) {
            const bool of_regions = subject == Subject::region;
            std::string_view event;
            for (const Change& first : comparison_.changes) {
                if (first.subject != subject || std::exchange(event, first.event) == first.event)
                    continue;
                add_table(fmt::format("{}: {} ({})",
                                      of_regions ? "Regions, inclusive" : "Functions, self",
                                      name(first.event), first.label),
                          of_regions ? "region" : "function", select(subject, &first.event),
                          style_.top);
            }
        }
    }

    void add_warnings() {
        for (const std::string& warning : comparison_.warnings) add_line("Warning", prose(warning));
    }

    std::string text;

private:
    // Nothing is markup within a code span, but a bar would still end a table's cell.
    [[nodiscard]] std::string name(std::string_view raw, bool in_cell = false) const {
        std::string shown = short_name(raw);
        if (!style_.markdown) return shown;
        std::string fence = "`";
        while (shown.find(fence) != std::string::npos) fence += '`';
        std::string span;
        for (const char letter : shown)
            span.append(in_cell && letter == '|' ? "\\" : "").push_back(letter);
        const char* gap = fence.size() > 1 || shown.empty() || shown.ends_with('\\') ? " " : "";
        return fence + gap + span + gap + fence;
    }

    // A note may quote a program's names.
    [[nodiscard]] std::string prose(std::string_view raw) const {
        std::string shown;
        for (const char letter : core::printable(raw)) {
            if (style_.markdown &&
                std::string_view{"\\`*_[]<>&|~@#$!"}.find(letter) != std::string_view::npos)
                shown += '\\';
            shown += letter;
        }
        return shown;
    }

    void add_line(const char* word, const std::string& rest) {
        text += style_.markdown ? fmt::format("\n**{}:** {}\n", word, rest)
                                : fmt::format("\n{}: {}\n", word, rest);
    }

    // Totals in their order; of the others, those that changed, the largest change first.
    [[nodiscard]] std::vector<const Change*> select(Subject subject,
                                                    const std::string* event) const {
        std::vector<const Change*> found;
        for (const Change& change : comparison_.changes) {
            if (change.subject != subject) continue;
            const bool is_lost = !change.missing.empty();
            if (event == nullptr || (change.event == *event &&
                                     (is_lost ? subject == Subject::region : change.is_clear())))
                found.push_back(&change);
        }
        if (event != nullptr)
            std::ranges::stable_sort(
                found, {}, [](const Change* one) { return -std::abs(one->difference.value); });
        return found;
    }

    [[nodiscard]] std::string account_of(const Change& change) const {
        const std::string subject =
            change.subject == Subject::total ? "the total" : name(change.name);
        if (!comparison_.ended_alike)
            return subject + " cannot be judged, as the two commands ended in different ways";
        if (!change.missing.empty())
            return subject + " cannot be judged, as " + prose(change.missing);
        std::string account = fmt::format("{} grew by {} ({})", subject,
                                          number(change.difference.value), percent(change));
        if (change.subject != Subject::total) return account;
        for (const Subject subject_kind : {Subject::function, Subject::region}) {
            for (const Change* part : select(subject_kind, &change.event)) {
                if (part->difference.value <= 0 || !part->missing.empty()) continue;
                return fmt::format("{}, most in {} ({})", account, name(part->name),
                                   number(part->difference.value, true));
            }
        }
        return account;
    }

    [[nodiscard]] Cells cells_of(const Change& change) const {
        const bool is_total = change.subject == Subject::total;
        const std::string title = name(is_total ? change.event : change.name, true) +
                                  (is_total ? " (" + change.label + ')' : "");
        if (!change.missing.empty()) return {"", "", prose("<not counted>"), "", "", title};
        return {change.base ? number(*change.base) : "",
                change.next ? number(*change.next) : "",
                number(change.difference.value, true),
                prose(percent(change)),
                interval(change),
                title};
    }

    void add_table(const std::string& title, const char* kind,
                   const std::vector<const Change*>& changes, std::size_t most) {
        text += style_.markdown ? "\n### " + title + "\n\n" : '\n' + title + '\n';
        if (changes.empty()) return void(text += "No change.\n");
        std::vector<Cells> rows{{"base", "new", "change", "%", "interval", kind}};
        for (const Change* change : std::span{changes}.first(std::min(most, changes.size())))
            rows.push_back(cells_of(*change));
        if (std::all_of(rows.begin() + 1, rows.end(),
                        [](const Cells& row) { return row[4].empty(); }))
            for (Cells& row : rows) row.erase(row.begin() + 4);
        const std::size_t numbers = rows[0].size() - 1;
        if (style_.markdown) {
            for (Cells& row : rows) std::rotate(row.begin(), row.end() - 1, row.end());
            rows.insert(rows.begin() + 1, Cells(numbers + 1, "---:"))->front() = "---";
            for (const Cells& row : rows) text += fmt::format("| {} |\n", fmt::join(row, " | "));
        } else {
            text += aligned(rows, std::string(numbers, 'r') + 'l');
        }
        if (changes.size() > most)
            text += fmt::format("{}And {} smaller changes.\n", style_.markdown ? "\n" : "",
                                changes.size() - most);
    }

    const Comparison& comparison_;
    const ComparisonStyle& style_;
};

}  // namespace

std::string comparison_text(const Comparison& comparison, std::span<const Verdict> verdicts,
                            const ComparisonStyle& style) {
    Text text{comparison, style};
    // A review is read from the top, and a log from the bottom.
    if (style.markdown) text.add_verdicts(verdicts);
    text.add_tables();
    text.add_warnings();
    if (!style.markdown) text.add_verdicts(verdicts);
    return text.text.erase(0, 1);
}

}  // namespace tallis::report
