// The lines of the file: `CPU,pmu` and `EVENT,name,type,[formula,]term...[,LDESC,"text"]...`.
#include "papi/user_events.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <utility>
#include <vector>

#include "core/event_name.hpp"
#include "core/own_io.hpp"
#include "papi/arithmetic.hpp"
#include "papi/events.hpp"
#include "papi/machine.hpp"

namespace tallis::papi {
namespace {

using core::quote;
using core::same_name;

constexpr std::size_t longest_line = 65536;

struct FirstFile {
    std::string path;
};

[[noreturn]] void reject(const std::string& cause, const std::string& fix) {
    throw Failure{PAPI_EINVAL, cause + ". Fix: " + fix + '.'};
}

// A comma within quotes does not separate.
std::vector<std::string> fields_of(std::string_view line) {
    std::vector<std::string> fields{""};
    char opened = 0;
    for (const char letter : line) {
        if (opened != 0 && letter == opened)
            opened = 0;
        else if (opened == 0 && (letter == '"' || letter == '\'') &&
                 core::trimmed(fields.back()).empty())
            opened = letter;
        else if (opened == 0 && letter == ',')
            fields.emplace_back();
        else
            fields.back() += letter;
    }
    if (opened != 0) reject("a quote is never closed", "close it on the same line");
    for (std::string& field : fields) field = std::string{core::trimmed(field)};
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
    return fields;
}

std::string* text_field(Event& event, std::string_view keyword) {
    if (same_name(keyword, "LDESC")) return &event.description;
    if (same_name(keyword, "SDESC")) return &event.label;
    return same_name(keyword, "NOTE") ? &event.note : nullptr;
}

std::string joined_terms(std::size_t first, std::size_t count, char operation) {
    std::string infix = 'N' + std::to_string(first);
    for (std::size_t term = first + 1; term < count; ++term)
        infix.append(1, operation).append('N' + std::to_string(term));
    return infix;
}

std::string formula_for(std::string_view type, std::string_view written,
                        std::span<const Fraction> terms) {
    const auto require_terms = [&](bool fits, const char* needed) {
        if (!fits) reject(quote(type) + " has " + std::to_string(terms.size()) + " terms", needed);
    };
    require_terms(!terms.empty(), "name at least one event");
    if (same_name(type, "DERIVED_POSTFIX")) return from_postfix(written, terms);
    if (same_name(type, "DERIVED_INFIX")) return from_infix(written, terms);
    if (same_name(type, "DERIVED_ADD"))
        return from_infix(joined_terms(0, terms.size(), '+'), terms);
    if (same_name(type, "DERIVED_SUB"))
        return from_infix(joined_terms(0, terms.size(), '-'), terms);
    if (same_name(type, "DERIVED_CMPD")) return from_infix("N0", terms);
    if (same_name(type, "NOT_DERIVED")) {
        require_terms(terms.size() == 1, "name one event, or use DERIVED_ADD");
        return from_infix("N0", terms);
    }
    if (same_name(type, "DERIVED_PS") || same_name(type, "DERIVED_ADD_PS")) {
        require_terms(terms.size() > 1, "name PAPI_TOT_CYC, and then the events");
        return from_infix('(' + joined_terms(1, terms.size(), '+') + ")*" +
                              std::to_string(hardware_info().cpu_max_mhz) + "*1000000/N0",
                          terms);
    }
    reject(quote(type) + " is no type of derived event",
           "use NOT_DERIVED, DERIVED_ADD, DERIVED_SUB, DERIVED_INFIX or DERIVED_POSTFIX");
}

void define_from(std::span<const std::string> fields) {
    if (fields.size() < 3) reject("the event lacks a name, a type or a term", "give all three");
    Event event{.name = fields[0]};
    if (event.name.empty() || event.name.size() >= PAPI_MAX_STR_LEN ||
        event.name.find_first_of(core::blanks) != std::string::npos)
        reject(quote(event.name) + " cannot name an event", "use one word of up to 127 bytes");
    const std::string& type = fields[1];
    const bool has_formula = same_name(type, "DERIVED_POSTFIX") || same_name(type, "DERIVED_INFIX");
    std::vector<Fraction> terms;
    for (std::size_t next = has_formula ? 3 : 2; next < fields.size(); ++next) {
        if (std::string* text = text_field(event, fields[next])) {
            if (++next < fields.size()) *text = fields[next];
        } else if (!fields[next].empty()) {
            const Event term = event_named(fields[next]);
            terms.push_back(fraction_of(term.formula.empty() ? term.spelling : term.formula));
        }
    }
    event.formula = formula_for(type, fields[2], terms);
    if (event.description.empty()) event.description = event.formula;
    define(std::move(event));
}

// A run of CPU lines says on which machines the definitions after it apply.
class Reader {
public:
    void read(std::string_view line) {
        if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
        if (core::trimmed(line).starts_with('#')) return;
        const std::vector<std::string> fields = fields_of(line);
        if (fields.empty() || fields[0].starts_with('#')) return;
        const bool is_cpu = same_name(fields[0], "CPU") && fields.size() > 1;
        if (is_cpu) {
            if (!after_cpu_) pmus_.clear();
            pmus_.push_back(fields[1]);
        } else if (!same_name(fields[0], "EVENT") && !same_name(fields[0], "PRESET")) {
            reject(quote(fields[0]) + " is no command",
                   "begin the line with EVENT, PRESET or CPU and a comma, in a UTF-8 file");
        }
        after_cpu_ = is_cpu;
        if (!is_cpu && applies(fields)) define_from(std::span{fields}.subspan(1));
    }

private:
    // A processor's PMU is here if it can count one of the definition's terms.
    [[nodiscard]] bool applies(std::span<const std::string> fields) const {
        for (const std::string& pmu : pmus_) {
            if (same_name(pmu, "perf") || same_name(pmu, "exact")) return true;
            const std::string prefix = pmu + "::";
            for (const std::string& term :
                 fields.subspan(std::min<std::size_t>(3, fields.size()))) {
                if (is_countable(term.starts_with(prefix) ? term : prefix + term)) return true;
            }
        }
        return pmus_.empty();
    }

    std::vector<std::string> pmus_;
    bool after_cpu_ = false;
};

}  // namespace

int load_user_events(const char* path) {
    constexpr int most_faults = 20;
    const core::OwnIo own;
    std::ifstream file{path};
    const int open_error = errno;
    Reader reader;
    int result = PAPI_OK;
    int faults = 0;
    std::size_t number = 1;
    const auto complain = [&](int code, const std::string& message) {
        warn(core::printable(path) + ':' + std::to_string(number) + ": " + message);
        result = code;
        ++faults;
    };
    std::string line(longest_line + 1, '\0');
    for (; faults < most_faults && file.getline(line.data(), std::ssize(line)); ++number) {
        std::string_view rest{line.data(), static_cast<std::size_t>(file.gcount()) - !file.eof()};
        // A carriage return ends a line too.
        while (!rest.empty() && faults < most_faults) {
            const std::string_view one = rest.substr(0, rest.find('\r'));
            rest.remove_prefix(std::min(one.size() + 1, rest.size()));
            try {
                reader.read(one);
            } catch (const Failure& failure) {
                complain(failure.code, failure.what());
            } catch (const std::runtime_error& failure) {
                complain(PAPI_EINVAL, failure.what());
            }
            if (!rest.empty()) ++number;
        }
    }
    if (!file.is_open() || file.bad()) {
        complain(PAPI_ESYS, std::string{"cannot read the user-defined events: "} +
                                std::strerror(file.is_open() ? errno : open_error) +
                                ". Fix: name a readable file in PAPI_USER_EVENTS_FILE.");
    } else if (!file.eof() || faults == most_faults) {
        complain(PAPI_EINVAL, faults < most_faults
                                  ? "the line is over 65536 bytes. Fix: write one event a line."
                                  : "the rest was not read. Fix: correct the lines above.");
    }
    return result;
}

void choose_first_user_events(const char* path) {
    const auto lock = lock_tables();
    the<FirstFile>().path = path;
}

void load_first_user_events() {
    auto lock = lock_tables();
    std::string path = std::exchange(the<FirstFile>().path, "");
    lock.unlock();
    if (path.empty()) path = setting("PAPI_USER_EVENTS_FILE");
    if (!path.empty()) load_user_events(path.c_str());
}

}  // namespace tallis::papi
