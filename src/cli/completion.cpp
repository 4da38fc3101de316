// Completes a command line for any shell, from the options' own definitions.
#include <algorithm>

#include "cli/usage.hpp"
#include "core/description.hpp"
#include "core/event_name.hpp"
#include "report/metric_groups.hpp"
#include "sources/registry.hpp"

namespace tallis::cli {
namespace {

constexpr std::string_view complete_files = "files\n";

// The candidates that begin as the user's word does.
class Offers {
public:
    explicit Offers(std::string_view typed) : rest_{typed} {}

    // Leaves that much of the word as it is.
    void keep(std::size_t letters) {
        kept_ += rest_.substr(0, letters);
        rest_.remove_prefix(letters);
    }
    [[nodiscard]] std::string_view rest() const { return rest_; }
    // As the names of events and groups are matched, and those of options are not.
    void ignore_case() { ignores_case_ = true; }
    [[nodiscard]] bool fits(std::string_view word) const {
        return ignores_case_ ? core::same_name(word.substr(0, rest_.size()), rest_)
                             : word.starts_with(rest_);
    }
    void add(std::string_view word, std::string_view about = "") {
        if (!fits(word)) return;
        // Bash cannot change what comes before a colon.
        const std::size_t fixed = rest_.rfind(':') + 1;
        text_.append(kept_).append(rest_.substr(0, fixed));
        text_ += core::printable(word.substr(fixed)) + '\t' + core::printable(about) + '\n';
    }
    [[nodiscard]] const std::string& text() const { return text_; }

private:
    std::string kept_;
    std::string_view rest_;
    bool ignores_case_ = false;
    std::string text_ = "words\n";
};

void offer_events(Offers& offers, bool with_models) {
    core::SetOptions set{.target{.command = core::CommandOptions{}}};
    if (with_models) set.target.model = true;
    for (const core::Listing& listing : sources::catalogue().list()) {
        if (!offers.fits(listing.name)) continue;
        const core::Description event = describe(sources::catalogue(), listing.name, set);
        if (!event.refusal) offers.add(listing.name, event.description);
    }
}

std::string complete_value(const Parameter& parameter, Offers offers, bool with_models) {
    const std::string& kind = parameter.value;
    const bool is_path = offers.rest().find('/') != std::string_view::npos;
    if (kind == "FILE" || (kind == "GROUPS" && is_path)) return std::string{complete_files};
    offers.keep(offers.rest().find_last_of(",{") + 1);
    if (kind.starts_with("EVENT") || kind == "GROUPS") offers.ignore_case();
    if (kind.starts_with("EVENT")) offer_events(offers, with_models);
    if (kind == "GROUPS") {
        for (const report::MetricGroup& group : report::metric_groups())
            offers.add(group.names.front(), group.about);
    }
    for (const std::string_view choice : parameter.choices) offers.add(choice);
    return offers.text();
}

// What the words before the cursor have settled.
struct TypedSoFar {
    const Usage* usage;
    const Parameter* awaits_value = nullptr;
    std::size_t operands = 0;
    bool has_ended_options = false;
    std::set<std::string> given;

    const Parameter* take_option(std::string_view name) {
        for (const Parameter& option : usage->options) {
            if (std::ranges::find(option.names, name) == option.names.end()) continue;
            given.insert(option.names.back());
            return option.value.empty() ? nullptr : &option;
        }
        return nullptr;
    }

    // The option in `word` that takes a value, if any, and where that begins within the word.
    std::pair<const Parameter*, std::size_t> take_options(std::string_view word) {
        if (word.starts_with("--")) {
            const std::size_t equals = word.find('=');
            return {take_option(word.substr(0, equals)), equals + 1};
        }
        for (std::size_t at = 1; at < word.size(); ++at) {
            if (const Parameter* option = take_option(std::string{'-', word[at]}))
                return {option, at + 1 < word.size() ? at + 1 : 0};
        }
        return {};
    }

    [[nodiscard]] bool is_option(std::string_view word) const {
        return !has_ended_options && word.starts_with('-');
    }
    [[nodiscard]] bool begins_command(std::string_view word) const {
        return usage->runs_command && awaits_value == nullptr && !is_option(word);
    }

    void take(std::string_view word) {
        if (std::exchange(awaits_value, nullptr) != nullptr) return;
        if (word == "--") {
            has_ended_options = true;
        } else if (is_option(word)) {
            const auto [option, value_at] = take_options(word);
            if (value_at == 0) awaits_value = option;
        } else {
            const auto below = std::ranges::find(usage->subcommands, word, &Usage::name);
            if (below != usage->subcommands.end())
                usage = &*below;
            else if (usage->operands.empty() || !usage->operands.back().takes_many)
                ++operands;
        }
    }
};

std::string complete_word(TypedSoFar typed, std::string_view word) {
    Offers offers{word};
    const bool with_models = typed.given.contains("--model");
    if (typed.awaits_value != nullptr)
        return complete_value(*typed.awaits_value, offers, with_models);
    const Usage& usage = *typed.usage;
    if (typed.is_option(word)) {
        if (const auto [option, value_at] = TypedSoFar{typed}.take_options(word);
            option != nullptr && value_at != 0) {
            offers.keep(value_at);
            return complete_value(*option, offers, with_models);
        }
        const auto is_given = [&](const std::string& name) { return typed.given.contains(name); };
        for (const Parameter& option : usage.options) {
            if (std::ranges::any_of(option.excludes, is_given)) continue;
            offers.add(
                offers.fits(option.names.back()) ? option.names.back() : option.names.front(),
                option.about);
        }
    } else if (typed.operands < usage.operands.size()) {
        return complete_value(usage.operands[typed.operands], offers, with_models);
    } else if (typed.operands == 0) {
        for (const Usage& below : usage.subcommands) offers.add(below.name, below.about);
    }
    return offers.text();
}

}  // namespace

std::string complete(const Usage& tallis, const std::vector<std::string_view>& words) {
    TypedSoFar typed{&tallis};
    for (std::size_t at = 0; at < words.size(); ++at) {
        if (typed.begins_command(words[at])) return "command " + std::to_string(at + 1) + '\n';
        if (at + 1 < words.size()) typed.take(words[at]);
    }
    return complete_word(typed, words.back());
}

}  // namespace tallis::cli
