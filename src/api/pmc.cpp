// The C functions of the low-level view.
#include "pmc/pmc.hpp"

#include <tallis/pmc.h>

#include <memory>

#include "api/handle.hpp"

namespace {

namespace pmc = tallis::pmc;

struct OwnedReport : tallis_pmc_report {
    OwnedReport() : tallis_pmc_report{0, nullptr, 0, TALLIS_OK, ""} {}

    void keep(pmc::Report report) {
        kept = std::move(report.items);
        for (const pmc::Item& item : kept) {
            views.push_back({item.subject.c_str(), item.name.c_str(), item.text.c_str(),
                             item.note.c_str(), item.known, item.number.has_value(),
                             item.number.value_or(0)});
        }
        count = views.size();
        items = views.data();
        failed = report.failed;
    }

    std::vector<pmc::Item> kept;
    std::vector<tallis_pmc_item> views;
    tallis_set failure;  // for the text of an error
};

constexpr tallis_pmc_report report_without_memory{0, nullptr, 0, TALLIS_NO_MEMORY, "out of memory"};

template <typename Work>
const tallis_pmc_report* report_of(Work work) noexcept {
    const tallis::api::KeepErrno keep;
    try {
        auto report = std::make_unique<OwnedReport>();
        report->status = tallis::api::guarded(&report->failure, [&] { report->keep(work()); });
        report->error = report->failure.error.data();
        return report.release();
    } catch (const std::bad_alloc&) {
        return &report_without_memory;
    }
}

std::string_view text_of(const char* text) {
    return text != nullptr ? text : "";
}

}  // namespace

TALLIS_GATE const tallis_pmc_report* tallis_pmc_info(int cpu) {
    return report_of([=] { return pmc::info(cpu); });
}

TALLIS_GATE const tallis_pmc_report* tallis_pmc_test(int cpu) {
    return report_of([=] { return pmc::test(cpu); });
}

TALLIS_GATE const tallis_pmc_report* tallis_pmc_cost(int cpu) {
    return report_of([=] { return pmc::cost(cpu); });
}

TALLIS_GATE const tallis_pmc_report* tallis_pmc_read(const char* events, int counter, int cpu) {
    return report_of([=] { return pmc::read(text_of(events), counter, cpu); });
}

TALLIS_GATE const tallis_pmc_report* tallis_pmc_encode(const char* fields_or_event,
                                                       const char* layout) {
    return report_of([=] { return pmc::encode(text_of(fields_or_event), text_of(layout)); });
}

TALLIS_GATE const tallis_pmc_report* tallis_pmc_decode(uint64_t word, const char* layout) {
    return report_of([=] { return pmc::decode(word, text_of(layout)); });
}

TALLIS_GATE void tallis_pmc_free(const tallis_pmc_report* report) {
    const tallis::api::KeepErrno keep;
    if (report != &report_without_memory) delete static_cast<const OwnedReport*>(report);
}

TALLIS_GATE uint64_t tallis_pmc_time_stamp() {
    return pmc::read_time_stamp();
}
