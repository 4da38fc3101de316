// Picks a tool by the program's name, and reads its command line.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <stdexcept>
#include <utility>

#include "core/event_name.hpp"
#include "papi/tools/tools.hpp"

namespace tallis::papi::tools {
namespace {

struct Tool {
    std::string_view name;
    void (*run)(Arguments&);
    std::string_view help;
};

constexpr std::array all_tools{
    Tool{"papi_avail", avail,
         "[OPTIONS]\nLists the presets and the user-defined events.\n"
         "  -a, --avail    only those that can be counted here\n"
         "  -c, --check    the same, each tried in an event set\n"
         "  -d, --detail   with their terms, and their origin or why they are refused\n"
         "  -e EVENT       all about one event\n"
         "  --br --cache --cnd --fp --idl --ins --l1 --l2 --l3 --mem --msc --tlb\n"
         "                 only the presets of these classes"},
    Tool{"papi_clockres", clockres, "\nMeasures the cost and the resolution of the four clocks."},
    Tool{"papi_command_line", command_line,
         "[-u | -x] EVENT...\nCounts the events over a fixed loop.\n"
         "  -u   print the values unsigned\n  -x   print them in hexadecimal"},
    Tool{"papi_component_avail", component_avail,
         "[-d]\nLists the components.\n  -d   with what each can do"},
    Tool{"papi_cost", cost,
         "[OPTIONS]\nMeasures the calls on an event set, in cycles of the time-stamp counter.\n"
         "  -t N   repeat each N times (1000000)\n  -p     print percentiles\n"
         "  -s     count the calls beyond each standard deviation\n"
         "  -d     print a histogram\n  -b N   of N bins (100)"},
    Tool{"papi_decode", decode,
         "[-a]\nPrints the presets as CSV.\n  -a   only those that can be counted here"},
    Tool{"papi_error_codes", error_codes, "\nLists the error codes."},
    Tool{"papi_event_chooser", event_chooser,
         "NATIVE|PRESET EVENT...\nLists the events that can be counted beside those given."},
    Tool{"papi_hardware_avail", hardware_avail, "\nDescribes the processors."},
    Tool{"papi_mem_info", mem_info, "\nDescribes the TLBs and the caches."},
    Tool{"papi_multiplex_cost", multiplex_cost,
         "[OPTIONS]\nMeasures the calls on a multiplexed set as it grows, in mean cycles.\n"
         "  -m N   from N events (1)\n  -x N   to N events (10)\n"
         "  -t N   repeat each call N times (100000)\n"
         "  -k     measure nothing: the kernel does all multiplexing\n"
         "  -s     accepted, for the same reason"},
    Tool{"papi_native_avail", native_avail,
         "[OPTIONS]\nLists the native events that can be counted here.\n"
         "  -c, --check    try each in an event set\n  -e EVENT       all about one event\n"
         "  -sde LIBRARY   also the events that this shared library can export\n"
         "  -i TEXT        only names that hold TEXT\n  -x TEXT        only names that do not\n"
         "  --noqual, --nogroups   accepted: neither is listed"},
    Tool{"papi_version", version, "\nPrints the version of the interface."},
    Tool{"papi_xml_event_info", xml_event_info,
         "[OPTIONS] [EVENT...]\nPrints as XML the events that can be counted beside those given.\n"
         "  -p     only presets\n  -n     only native events\n  -c N   only component N"},
};

int run(std::string_view name, Arguments arguments) {
    const auto* tool = std::find_if(all_tools.begin(), all_tools.end(),
                                    [=](const Tool& one) { return one.name == name; });
    if (tool == all_tools.end())
        throw std::runtime_error{"no tool has this name. Fix: call it as papi_avail, say."};
    if (arguments.flag({"-h", "--help"})) {
        fmt::print("Usage: {} {}\n", name, tool->help);
        return 0;
    }
    check(PAPI_library_init(PAPI_VER_CURRENT), "PAPI_library_init");
    tool->run(arguments);
    if (std::fflush(stdout) != 0) throw std::runtime_error{"the output could not be written."};
    return 0;
}

[[noreturn]] void reject(const std::string& cause) {
    throw std::runtime_error{cause + ". Fix: see --help."};
}

}  // namespace

bool Arguments::flag(std::initializer_list<std::string_view> spellings) {
    return std::erase_if(words_, [=](const std::string& word) {
               return std::find(spellings.begin(), spellings.end(), word) != spellings.end();
           }) != 0;
}

std::optional<std::string> Arguments::text(std::string_view option) {
    const auto found = std::find(words_.begin(), words_.end(), option);
    if (found == words_.end()) return std::nullopt;
    if (found + 1 == words_.end()) reject(std::string{option} + " needs a value");
    std::string value = found[1];
    words_.erase(found, found + 2);
    return value;
}

int Arguments::number(std::string_view option, int otherwise, int lowest) {
    constexpr int highest = 100'000'000;
    const std::string digits = text(option).value_or(std::to_string(otherwise));
    int value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc{} || *end != '\0' || value < lowest || value > highest)
        reject(fmt::format("{} needs a number from {} to {}", option, lowest, highest));
    return value;
}

std::vector<std::string> Arguments::operands() {
    flag({"TESTS_QUIET"});  // PAPI's test runner passes it to every program
    for (const std::string& word : words_)
        if (word.starts_with('-')) reject("unknown option " + core::quote(word));
    return std::exchange(words_, {});
}

void Arguments::finish() {
    for (const std::string& word : operands()) reject("unexpected argument " + core::quote(word));
}

void check(int result, const std::string& action) {
    if (result >= PAPI_OK) return;
    std::fflush(stdout);
    PAPI_perror(core::printable(action).c_str());
    throw Reported{};
}

int new_set(const std::vector<std::string>& events) {
    int set = PAPI_NULL;
    check(PAPI_create_eventset(&set), "PAPI_create_eventset");
    check(PAPI_assign_eventset_component(set, 0), "PAPI_assign_eventset_component");
    for (const std::string& event : events) check(PAPI_add_named_event(set, event.c_str()), event);
    return set;
}

void for_each_event(int mask, const std::function<void(const PAPI_event_info_t&)>& visit,
                    int component) {
    PAPI_event_info_t info;
    int code = mask;
    for (int step = PAPI_ENUM_FIRST; PAPI_enum_cmp_event(&code, step, component) == PAPI_OK;
         step = PAPI_ENUM_EVENTS) {
        check(PAPI_get_event_info(code, &info), "PAPI_get_event_info");
        visit(info);
    }
}

}  // namespace tallis::papi::tools

int main(int count, char** words) {
    namespace tools = tallis::papi::tools;
    const std::string_view path = count > 0 ? words[0] : "";
    const std::string_view name = path.substr(path.rfind('/') + 1);
    try {
        return tools::run(name, tools::Arguments{{words + std::min(count, 1), words + count}});
    } catch (const tools::Reported&) {
        return 1;
    } catch (const std::exception& failure) {
        std::fprintf(stderr, "%s: %s\n", name.data(), failure.what());
        return 1;
    }
}
