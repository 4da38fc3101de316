#include "symbols/symbol_table.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>
#include <optional>

#include "core/event_name.hpp"
#include "core/text.hpp"

namespace tallis::symbols {
namespace {

std::optional<std::uint64_t> take_hexadecimal(std::string_view& line) {
    line = core::trimmed(line);
    if (core::same_name(line.substr(0, 2), "0x")) line.remove_prefix(2);
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(line.begin(), line.end(), number, 16);
    line = {end, line.end()};
    const bool is_whole = line.starts_with(' ') || line.starts_with('\t');
    return error == std::errc{} && is_whole ? std::optional{number} : std::nullopt;
}

}  // namespace

void SymbolTable::sort() {
    std::ranges::sort(symbols_, [](const Symbol& left, const Symbol& right) {
        if (left.begin != right.begin) return left.begin < right.begin;
        const auto order = [](const Symbol& one) {
            return std::tuple{!one.is_sized, one.name.empty(), one.rank, one.name.size(), one.name};
        };
        return order(left) < order(right);
    });
    std::vector<Symbol> apart;
    for (const Symbol& symbol : symbols_) {
        if (!apart.empty() && symbol.begin < apart.back().end) {
            Symbol& last = apart.back();
            if (symbol.begin == last.begin || (last.is_sized && !symbol.is_sized)) continue;
            last.end = symbol.begin;
        }
        apart.push_back(symbol);
    }
    symbols_ = std::move(apart);
}

const Symbol* SymbolTable::find(std::uint64_t address) const {
    const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::begin);
    return after != symbols_.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

SymbolTable parse_perf_map(std::string_view text) {
    std::map<std::uint64_t, Symbol> by_end;
    for (std::string_view line : core::data_lines(text)) {
        const auto begin = take_hexadecimal(line);
        const auto size = take_hexadecimal(line);
        if (!begin || !size || *begin + *size <= *begin) continue;
        const Symbol symbol{*begin, *begin + *size, core::trimmed(line)};
        for (auto old = by_end.upper_bound(*begin);
             old != by_end.end() && old->second.begin < symbol.end;)
            old = by_end.erase(old);
        by_end[symbol.end] = symbol;
    }
    SymbolTable table;
    for (const auto& [end, symbol] : by_end)
        table.add({symbol.begin, end, table.keep(std::string{symbol.name})});
    return table;
}

std::string demangled(std::string_view name) {
    if (!name.starts_with("_Z")) return std::string{name};
    const std::string_view suffix = name.substr(std::min(name.find('@'), name.size()));
    const std::string mangled{name.substr(0, name.size() - suffix.size())};
    const std::unique_ptr<char, void (*)(void*)> text{
        abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free};
    return (text ? text.get() : mangled) + std::string{suffix};
}

}  // namespace tallis::symbols
