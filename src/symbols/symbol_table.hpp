// Which function holds an address.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace tallis::symbols {

struct Symbol {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::string_view name;  // mangled; empty if only its bounds are known
    bool is_sized = false;  // if not, it yields to one that is, and ends where the next begins
    int rank = 0;           // of several at one address, the lowest names it

    [[nodiscard]] bool holds(std::uint64_t address) const { return address - begin < end - begin; }
};

class SymbolTable {
public:
    // Its name must outlive the table, or come from `keep`.
    void add(const Symbol& symbol) { symbols_.push_back(symbol); }
    std::string_view keep(std::string name) { return kept_.emplace_back(std::move(name)); }

    // After the last addition.
    void sort();

    [[nodiscard]] const std::vector<Symbol>& symbols() const { return symbols_; }
    // Null if none does.
    [[nodiscard]] const Symbol* find(std::uint64_t address) const;

private:
    std::vector<Symbol> symbols_;
    std::deque<std::string> kept_;
};

// The lines `START SIZE name` that a JIT writes for perf. A later one replaces those that it
// overlaps.
SymbolTable parse_perf_map(std::string_view text);

std::string demangled(std::string_view name);

}  // namespace tallis::symbols
