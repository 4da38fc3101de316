#include "core/event_name.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/refusal.hpp"

namespace tallis::core {
namespace {

// Not tolower: the program's locale must not change which event a name means.
constexpr char folded(char letter) {
    if (letter == '_') return '-';
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

constexpr bool same_letter(char left, char right) {
    return folded(left) == folded(right);
}

void check_length(std::string_view what, std::string_view text, std::size_t limit) {
    if (text.size() <= limit) return;
    Refusal{Status::invalid, std::string{what} + " is over " + std::to_string(limit) + " bytes",
            "give only event names, separated by commas"}
        .raise();
}

Modes parse_modes(std::string_view letters) {
    if (letters == "u") return Modes::user;
    if (letters == "k") return Modes::kernel;
    return letters == "uk" || letters == "ku" ? Modes::both : Modes::unspecified;
}

std::size_t edit_distance(std::string_view left, std::string_view right) {
    std::vector<std::size_t> row(right.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : left) {
        std::size_t diagonal = row[0]++;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const std::size_t replaced =
                diagonal + (same_letter(letter, right[column - 1]) ? 0 : 1);
            diagonal = row[column];
            row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::vector<std::string_view> split_event_list(std::string_view list) {
    check_length("the event list", list, longest_event_list);
    if (list.starts_with(byte_order_mark)) list.remove_prefix(byte_order_mark.size());

    std::vector<std::string_view> events;
    std::size_t begin = 0;
    bool in_terms = false;
    bool in_group = false;
    bool plain_slash = false;  // `mem:ADDRESS/LENGTH` and exported names may have one
    for (std::size_t at = 0; at <= list.size(); ++at) {
        const char letter = at < list.size() ? list[at] : ',';
        if (letter == ':' && at >= 3 && same_name(list.substr(at - 3, 3), "mem"))
            plain_slash = true;
        if (letter == ':' && at >= 5 && same_name(list.substr(at - 5, 6), "sde:::"))
            plain_slash = true;
        if (letter == '/' && !plain_slash) in_terms = !in_terms;
        if (letter == '{' || letter == '}') in_group = letter == '{';
        if (in_terms || (letter != ',' && letter != '\n' && letter != '\r')) continue;
        plain_slash = false;
        if (in_group) continue;
        const std::string_view event = trimmed(list.substr(begin, at - begin));
        if (!event.empty()) events.push_back(event);
        begin = at + 1;
    }
    if (in_terms || in_group) {
        Refusal{Status::invalid,
                quote(list.substr(begin)) + " has a '" + (in_terms ? '/' : '{') +
                    "' that is never closed",
                "close it, or remove it"}
            .raise();
    }
    return events;
}

std::vector<std::string> split_event_group(std::string_view group) {
    const std::size_t end = std::min(group.find_first_of("{}", 1), group.size());
    const std::string_view tail = group.substr(end);
    const bool closed = tail == "}" || (tail.starts_with("}:") &&
                                        parse_modes(tail.substr(2)) != Modes::unspecified);
    std::vector<std::string> members;
    for (const std::string_view member : split_event_list(closed ? group.substr(1, end - 1) : "")) {
        members.emplace_back(member);
        if (parse_event_name(member).modes == Modes::unspecified) members.back() += tail.substr(1);
    }
    if (members.empty()) {
        Refusal{Status::invalid, quote(group) + " is not a group of events",
                "write {a,b} or {a,b}:u, with no group inside another"}
            .raise();
    }
    return members;
}

EventName parse_event_name(std::string_view text) {
    check_length("an event name", text, longest_event_name);
    EventName event{.name = trimmed(text)};
    constexpr std::string_view qualifier = ":::";
    if (const std::size_t at = event.name.find(qualifier); at != std::string_view::npos) {
        event.source = event.name.substr(0, at);
        event.name.remove_prefix(at + qualifier.size());
    }
    // libpfm4 spells both modes as `:u:k`.
    for (std::size_t at = 0; (at = event.name.find_last_of(":/")) != std::string_view::npos;) {
        const Modes modes = parse_modes(event.name.substr(at + 1));
        if (modes == Modes::unspecified) break;
        event.modes =
            event.modes == Modes::unspecified || event.modes == modes ? modes : Modes::both;
        event.name = event.name.substr(0, event.name[at] == '/' ? at + 1 : at);
    }
    // A library may export any words as a name.
    const std::string_view forbidden = same_name(event.source, "sde") ? "\r\n" : blanks;
    if (event.name.empty() || event.name.find_first_of(forbidden) != std::string_view::npos) {
        Refusal{Status::invalid, quote(text) + " is not an event name",
                "write [source:::]name[:u|:k|:uk], with commas between events"}
            .raise();
    }
    return event;
}

bool same_name(std::string_view left, std::string_view right) {
    return std::equal(left.begin(), left.end(), right.begin(), right.end(), same_letter);
}

bool name_contains(std::string_view name, std::string_view part) {
    return std::search(name.begin(), name.end(), part.begin(), part.end(), same_letter) !=
           name.end();
}

std::vector<std::string_view> nearest_names(std::string_view name,
                                            std::span<const std::string_view> known) {
    constexpr std::size_t most = 3;
    const std::size_t tolerance = std::max<std::size_t>(2, name.size() / 3);
    std::vector<std::pair<std::size_t, std::string_view>> near;
    for (const std::string_view candidate : known) {
        const std::size_t distance = edit_distance(name, candidate);
        if (distance <= tolerance || (name.size() > 2 && name_contains(candidate, name)))
            near.emplace_back(distance, candidate);
    }
    std::sort(near.begin(), near.end());
    std::vector<std::string_view> names;
    for (std::size_t rank = 0; rank < std::min(most, near.size()); ++rank)
        names.push_back(near[rank].second);
    return names;
}

std::string_view trimmed(std::string_view text) {
    const std::size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::string printable(std::string_view text) {
    std::string result{text};
    std::replace_if(
        result.begin(), result.end(),
        [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
    return result;
}

std::string quote(std::string_view text) {
    constexpr std::size_t longest = 120;
    return '\'' + printable(text.substr(0, longest)) + (text.size() > longest ? "...'" : "'");
}

}  // namespace tallis::core
