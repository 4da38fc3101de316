// tallis pmc: the counters' registers, and what reading them costs.
#include "pmc/pmc.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output.hpp"
#include "cli/subcommands.hpp"
#include "core/text.hpp"
#include "report/json_string.hpp"

namespace tallis::cli {
namespace {

pmc::Report report_for(const PmcOptions& options) {
    if (options.action == "info") return pmc::info(options.cpu);
    if (options.action == "read") return pmc::read(options.argument, options.counter, options.cpu);
    if (options.action == "test") return pmc::test(options.cpu);
    if (options.action == "cost") return pmc::cost(options.cpu);
    if (options.action == "encode") return pmc::encode(options.argument, options.layout);
    if (const auto word = core::parse_number(options.argument))
        return pmc::decode(*word, options.layout);
    core::Refusal{Status::invalid, core::quote(options.argument) + " is not a 64-bit word",
                  "write it as 0x5300c0, or in decimal"}
        .raise();
}

std::string json_lines(const pmc::Report& report) {
    using report::json_string;
    std::string text;
    for (const pmc::Item& item : report.items) {
        text +=
            fmt::format(R"({{"subject": {}, "name": {}, "known": {}, "value": {}, "note": {}}})",
                        json_string(item.subject), json_string(item.name), item.known,
                        json_string(item.text), json_string(item.note));
        text += '\n';
    }
    return text;
}

std::string table(const pmc::Report& report) {
    std::size_t width = 0;
    for (const pmc::Item& item : report.items) width = std::max(width, item.name.size());
    std::string text;
    std::string_view subject;
    for (const pmc::Item& item : report.items) {
        if (item.subject != subject)
            text += (text.empty() ? "" : "\n") + core::printable(item.subject) + '\n';
        subject = item.subject;
        text += fmt::format("  {:<{}}  {:<18}  {}", item.name, width, core::printable(item.text),
                            item.note);
        text.erase(text.find_last_not_of(' ') + 1) += '\n';
    }
    return text;
}

}  // namespace

int run_pmc(const PmcOptions& options) {
    const pmc::Report report = report_for(options);
    write_text(STDOUT_FILENO, options.json ? json_lines(report) : table(report));
    return report.failed ? 1 : 0;
}

}  // namespace tallis::cli
