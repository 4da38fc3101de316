// The low-level view of the counters, as a header over pmc.h. Each function may throw Error.
#pragma once

#include <tallis/pmc.h>
#include <tallis/types.hpp>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tallis::pmc {

struct Findings {
    std::vector<Item> items;
    bool failed = false;  // a pattern read back differently from how it was written

    // Takes over the report.
    explicit Findings(const tallis_pmc_report* report) {
        const std::unique_ptr<const tallis_pmc_report, void (*)(const tallis_pmc_report*)> owner{
            report, tallis_pmc_free};
        if (report->status != TALLIS_OK)
            throw Error{static_cast<Status>(report->status), report->error};
        failed = report->failed != 0;
        for (const tallis_pmc_item& item : std::span{report->items, report->count}) {
            items.push_back({item.subject, item.name, item.text, item.note, item.known != 0,
                             item.has_number != 0 ? std::optional{item.number} : std::nullopt});
        }
    }

    [[nodiscard]] Item at(std::string_view subject, std::string_view name) const {
        for (const Item& item : items)
            if (item.subject == subject && item.name == name) return item;
        throw Error{Status::invalid, "the report has no '" + std::string{name} + "' of '" +
                                         std::string{subject} + "'"};
    }
};

inline Findings get_info(int cpu = -1) {
    return Findings{tallis_pmc_info(cpu)};
}
inline Findings test_patterns(int cpu = -1) {
    return Findings{tallis_pmc_test(cpu)};
}
inline Findings measure_costs(int cpu = -1) {
    return Findings{tallis_pmc_cost(cpu)};
}
inline Findings read_events(const std::string& events, int cpu = -1) {
    return Findings{tallis_pmc_read(events.c_str(), -1, cpu)};
}
inline Findings read_registers(int counter = -1, int cpu = -1) {
    return Findings{tallis_pmc_read(nullptr, counter, cpu)};
}
inline Findings encode_word(const std::string& fields_or_event, const std::string& layout = "") {
    return Findings{tallis_pmc_encode(fields_or_event.c_str(), layout.c_str())};
}
inline Findings decode_word(std::uint64_t word, const std::string& layout = "") {
    return Findings{tallis_pmc_decode(word, layout.c_str())};
}

}  // namespace tallis::pmc
