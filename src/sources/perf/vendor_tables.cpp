#include "sources/perf/vendor_tables.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <cerrno>
#include <map>
#include <system_error>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "core/text.hpp"
#include "sources/perf/processor.hpp"

namespace tallis::sources::perf {
namespace {

using Json = nlohmann::json;
using Entry = std::map<std::string, std::string>;  // an event's keys and values

constexpr std::size_t largest_table = 64U << 20U;
constexpr int deepest_table = 16;

[[noreturn]] void raise_unusable(const std::string& path, const std::string& fault) {
    core::Refusal{Status::invalid, "the event table " + core::quote(path) + ' ' + fault,
                  "set TALLIS_EVENT_TABLES to a copy of Intel's perfmon, or of one architecture's "
                  "folder in the kernel's pmu-events"}
        .raise();
}

std::string text_of(const std::string& path) {
    std::optional<std::string> text = core::read_file(path, largest_table);
    if (!text) raise_unusable(path, "cannot be read: " + std::generic_category().message(errno));
    return std::move(*text);
}

std::vector<Entry> entries_in(const std::string& path) {
    Json table;
    try {
        table = Json::parse(text_of(path), [&](int depth, Json::parse_event_t, Json&) {
            if (depth > deepest_table) raise_unusable(path, "nests deeper than 16");
            return true;
        });
    } catch (const Json::exception& error) {
        raise_unusable(
            path, "is not JSON: " + core::printable(std::string_view{error.what()}.substr(0, 200)));
    }
    const Json& events = table.contains("Events") ? table["Events"] : table;
    std::vector<Entry> entries;
    for (const Json& event : events) {
        if (!event.is_object()) continue;
        Entry& entry = entries.emplace_back();
        for (const auto& [key, value] : event.items()) {
            if (value.is_null()) continue;
            entry[key] = value.is_string() ? core::trimmed(value.get<std::string>()) : value.dump();
        }
    }
    return entries;
}

std::vector<std::string> tables_in(const std::string& path) {
    if (path.ends_with(".json")) return {path};
    std::vector<std::string> paths;
    for (const std::string& name : core::list_folder(path))
        if (name.ends_with(".json")) paths.push_back((path + '/').append(name));
    return paths;
}

std::string pmu_of(std::string_view unit) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 7> renamed{{
        {"", "cpu"},
        {"CBO", "uncore_cbox"},
        {"SBO", "uncore_sbox"},
        {"UPI LL", "uncore_upi"},
        {"L3PMC", "amd_l3"},
        {"DFPMC", "amd_df"},
        {"UMCPMC", "amd_umc"},
    }};
    for (const auto& [written, pmu] : renamed)
        if (core::same_name(unit, written)) return std::string{pmu};
    return std::string{unit};
}

class Translator {
public:
    explicit Translator(Entry& entry) : entry_{entry} {}

    VendorEvent translate(const std::string& core_pmu) && {
        event_ = {entry_["EventName"], entry_["BriefDescription"],
                  entry_["Unit"].empty() ? core_pmu : pmu_of(entry_["Unit"])};
        add_code();
        for (const auto& [key, field] : {std::pair{"CounterMask", "cmask"},
                                         {"Invert", "inv"},
                                         {"EdgeDetect", "edge"},
                                         {"AnyThread", "any"},
                                         {"Equal", "eq"},
                                         {"PortMask", "ch_mask"},
                                         {"FCMask", "fc_mask"},
                                         {"RdWrMask", "rdwrmask"},
                                         {"EnAllCores", "enallcores"},
                                         {"EnAllSlices", "enallslices"},
                                         {"SliceId", "sliceid"},
                                         {"ThreadMask", "threadmask"}})
            add(field, number(key));
        // Off-core responses, load latencies and front-end filters all go in the second word.
        add("config1", number("MSRValue"));
        const std::string& filter = entry_["Filter"];
        if (filter.find('=') != std::string::npos)
            event_.terms += ',' + filter;
        else if (!filter.empty() && !core::same_name(filter, "na") && filter != "null")
            event_.fault = "it needs a filter that its table does not spell out";
        if (core::same_name(entry_["CounterType"], "FREERUN") ||
            (!entry_["Unit"].empty() && core::same_name(entry_["Counter"], "FIXED")))
            event_.fault = "its table gives no code for its dedicated counter";
        return std::move(event_);
    }

private:
    void add_code() {
        if (entry_["EventCode"].empty()) event_.fault = "its table gives no event code";
        std::uint64_t code = number("EventCode") | number("ExtSel") << 8U;
        std::uint64_t mask = number("UMask");
        // The extension of a box with port masks is those masks over again.
        if (number("PortMask") == 0 && number("FCMask") == 0) mask |= number("UMaskExt") << 8U;
        // Intel's tables give its first two fixed counters codes that the kernel does not use.
        if (event_.pmu.starts_with("cpu") && code == 0 && (mask == 1 || mask == 2)) {
            code = mask == 1 ? 0xc0 : 0x3c;
            mask = 0;
        }
        event_.terms = "event=" + std::to_string(code);
        add("umask", mask);
    }

    // The first, if there are alternatives: `0xB7, 0xBB`.
    std::uint64_t number(const char* key) {
        std::string_view text = entry_[key];
        if (text.empty()) return 0;
        const auto value = core::parse_number(core::take_until(text, ','));
        if (!value) event_.fault = std::string{"its "} + key + " is not a number";
        return value.value_or(0);
    }

    void add(const char* field, std::uint64_t value) {
        if (value != 0) event_.terms.append(",").append(field).append("=" + std::to_string(value));
    }

    Entry& entry_;
    VendorEvent event_;
};

class Reader {
public:
    explicit Reader(const std::string& folder) : folder_{folder} {}

    void read(const std::string& path, const std::string& core_pmu) {
        const std::vector<std::string> tables = tables_in(path);
        if (tables.empty()) raise_unusable(path, "is no folder of JSON files");
        for (const std::string& table : tables) {
            for (Entry& entry : entries_in(table)) {
                if (entry.contains("ArchStdEvent")) entry.merge(standard(entry["ArchStdEvent"]));
                if (!entry["EventName"].empty())
                    events.push_back(Translator{entry}.translate(core_pmu));
            }
        }
    }

    std::vector<VendorEvent> events;

private:
    // Arm's tables name an event that the files beside the map define.
    Entry standard(const std::string& name) {
        if (!standard_) {
            standard_.emplace();
            for (const std::string& table : tables_in(folder_))
                for (Entry& entry : entries_in(table)) (*standard_)[entry["EventName"]] = entry;
        }
        const auto found = standard_->find(name);
        return found != standard_->end() ? found->second : Entry{{"EventName", name}};
    }

    const std::string& folder_;
    std::optional<std::map<std::string, Entry>> standard_;
};

}  // namespace

std::vector<VendorEvent> read_vendor_tables(const std::string& folder,
                                            const std::string& identity) {
    Reader reader{folder};
    const std::string map_path = folder + "/mapfile.csv";
    if (!core::read_file(map_path) && errno == ENOENT) {
        reader.read(folder, "cpu");
        return std::move(reader.events);
    }
    const std::string map = text_of(map_path);
    bool mapped = false;
    for (std::string_view line : core::data_lines(map)) {
        // Pattern, version, path and type; for a hybrid part, its core's type, model and role.
        std::array<std::string_view, 7> fields;
        for (std::string_view& field : fields) field = core::take_until(line, ',');
        const bool hybrid = core::same_name(fields[3], "hybridcore");
        if (!(hybrid || core::same_name(fields[3], "core") ||
              core::same_name(fields[3], "uncore")) ||
            !processor_matches(fields[0], identity))
            continue;
        const std::string role =
            core::same_name(fields[6], "LowPower_Atom") ? "lowpower" : std::string{fields[6]};
        reader.read((folder + '/').append(fields[2]), hybrid ? "cpu_" + role : "cpu");
        mapped = true;
        // The kernel's map names a folder, and its first match is the one.
        if (!fields[2].ends_with(".json")) break;
    }
    if (!mapped) raise_unusable(map_path, "has no line for this processor, " + identity);
    return std::move(reader.events);
}

}  // namespace tallis::sources::perf
