// The tools that list events.
#include <dlfcn.h>
#include <sde_lib.h>

#include <array>
#include <stdexcept>
#include <utility>

#include "core/event_name.hpp"
#include "papi/tools/tools.hpp"

namespace tallis::papi::tools {
namespace {

using Info = PAPI_event_info_t;

bool is_derived(const Info& event) {
    return std::string_view{event.derived} != "NOT_DERIVED";
}

const char* yes_or_no(bool answer) {
    return answer ? "Yes" : "No";
}

bool fits(int set, const Info& event) {
    const auto code = static_cast<int>(event.event_code);
    return PAPI_add_event(set, code) == PAPI_OK && PAPI_remove_event(set, code) == PAPI_OK;
}

void print_section(std::string_view title) {
    print_rule('=');
    fmt::print("{}\n", title);
    print_rule('=');
}

void print_terms(const Info& event) {
    for (unsigned term = 0; term < event.count; ++term)
        fmt::print(" Native Code[{}]: {:#x} |{}|\n", term, event.code[term], event.name[term]);
}

void print_one(const std::string& name) {
    int code = 0;
    Info event;
    check(PAPI_event_name_to_code(name.c_str(), &code), name);
    check(PAPI_get_event_info(code, &event), name);
    fmt::print("{:<30}{}\n{:<30}{:#x}\n{:<30}{}\n", "Event name:", event.symbol,
               "Event Code:", event.event_code, "Number of Native Events:", event.count);
    const auto field = [](const char* label, const char* text) {
        fmt::print("{:<29}|{}|\n", label, text);
    };
    field("Short Description:", event.short_descr);
    field("Long Description:", event.long_descr);
    field("Units:", event.units);
    field("Developer's Notes:", event.note);
    field("Derived Type:", event.derived);
    field("Postfix Processing String:", event.postfix);
    print_terms(event);
    fmt::print("\n{} event {} is {}available on this architecture{}\n\n",
               IS_NATIVE(code) ? "NATIVE" : "PRESET", event.symbol, event.count != 0 ? "" : "NOT ",
               event.count != 0 ? '.' : '!');
    print_rule();
}

void print_details(const Info& event) {
    fmt::print("{}\t{:#x}\t{}\t|{}|\n |{}|\n |{}|\n |{}|\n |{}|\n", event.symbol, event.event_code,
               event.count, event.short_descr, event.long_descr, event.note, event.derived,
               event.postfix);
    print_terms(event);
}

void print_row(const Info& event, bool with_availability) {
    fmt::print("{:<12} {:#x}  ", event.symbol, event.event_code);
    if (with_availability) fmt::print("{:<6}", yes_or_no(event.count != 0));
    fmt::print("{:<5}{}", yes_or_no(is_derived(event)), event.long_descr);
    fmt::print("{}\n", event.count != 0 ? fmt::format(" ({})", event.note) : "");
}

void print_columns(int mask, bool detailed, bool only_available) {
    print_section(mask == PAPI_UE_MASK ? "  User Defined Events" : "  PAPI Preset Events");
    if (detailed)
        fmt::print(
            "Symbol       Event Code Count   |Short Description|\n |Long Description|\n"
            " |Developer's Notes|\n |Derived|\n |PostFix|\n Native Code[n]: <hex> |name|\n");
    else
        fmt::print("    Name        Code    {}Deriv Description (Note)\n",
                   only_available ? "" : "Avail ");
}

unsigned chosen_classes(Arguments& arguments) {
    // In the order of their bits.
    constexpr std::array options{"--msc",   "--ins", "--idl", "--br", "--cnd", "--mem",
                                 "--cache", "--l1",  "--l2",  "--l3", "--tlb", "--fp"};
    unsigned classes = 0;
    for (unsigned index = 0; index < options.size(); ++index)
        if (arguments.flag({options[index]})) classes |= unsigned{PAPI_PRESET_BIT_MSC} << index;
    return classes;
}

void print_boxed(std::string_view text, std::size_t indent) {
    const std::size_t width = 77 - indent;
    for (; !text.empty(); text.remove_prefix(std::min(width, text.size())))
        fmt::print("| {:{}}{:<{}}|\n", "", indent, text.substr(0, width), width);
}

std::string escaped(std::string_view text, std::string_view special,
                    std::initializer_list<const char*> replacements) {
    std::string result;
    for (const char letter : core::printable(text)) {
        const std::size_t which = special.find(letter);
        result +=
            which != std::string_view::npos ? replacements.begin()[which] : std::string{letter};
    }
    return result;
}

std::string xml_text(std::string_view text) {
    return escaped(text, "&<>\"", {"&amp;", "&lt;", "&gt;", "&quot;"});
}

std::string csv_text(std::string_view text) {
    return '"' + escaped(text, "\"", {"\"\""}) + '"';
}

void print_xml_hardware() {
    const PAPI_hw_info_t& hardware = *PAPI_get_hardware_info();
    const auto value = [](const char* tag, auto number, int indent = 2) {
        fmt::print("{:{}}<{} value=\"{}\"/>\n", "", indent, tag, number);
    };
    fmt::print("<hardware>\n  <vendor string=\"{}\"/>\n", xml_text(hardware.vendor_string));
    value("vendorCode", hardware.vendor);
    fmt::print("  <model string=\"{}\"/>\n", xml_text(hardware.model_string));
    value("modelCode", hardware.model);
    value("cpuRevision", fmt::format("{:f}", hardware.revision));
    fmt::print("  <cpuID>\n");
    value("family", hardware.cpuid_family, 4);
    value("model", hardware.cpuid_model, 4);
    value("stepping", hardware.cpuid_stepping, 4);
    fmt::print("  </cpuID>\n");
    value("cpuMaxMegahertz", hardware.cpu_max_mhz);
    value("cpuMinMegahertz", hardware.cpu_min_mhz);
    value("threads", hardware.threads);
    value("cores", hardware.cores);
    value("sockets", hardware.sockets);
    value("nodes", hardware.nnodes);
    value("cpuPerNode", hardware.ncpu);
    value("totalCPUs", hardware.totalcpus);
    fmt::print("</hardware>\n");
}

void export_events_of(const std::string& path) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    void* hook = library != nullptr ? dlsym(library, "papi_sde_hook_list_events") : nullptr;
    if (hook == nullptr)
        throw std::runtime_error{std::string{"cannot list its events: "} + dlerror()};
    papi_sde_fptr_struct_t functions{};
    POPULATE_SDE_FPTR_STRUCT(functions);
    reinterpret_cast<decltype(&papi_sde_hook_list_events)>(hook)(&functions);
}

}  // namespace

void avail(Arguments& arguments) {
    const std::optional<std::string> one = arguments.text("-e");
    const bool tries = arguments.flag({"-c", "--check"});
    const bool only_available = arguments.flag({"-a", "--avail"}) || tries;
    const bool detailed = arguments.flag({"-d", "--detail"});
    const unsigned classes = chosen_classes(arguments);
    arguments.finish();
    print_heading("Available PAPI preset and user defined events plus hardware information.");
    if (one) return print_one(*one);

    const int set = new_set();
    int possible = 0;
    int available = 0;
    int derived = 0;
    for (const int mask : {PAPI_PRESET_MASK, PAPI_UE_MASK}) {
        if (int first = mask; PAPI_enum_event(&first, PAPI_ENUM_FIRST) != PAPI_OK) continue;
        print_columns(mask, detailed, only_available);
        for_each_event(mask, [&](const Info& event) {
            if (classes != 0 && (event.event_type & classes) == 0) return;
            const bool counts = tries ? fits(set, event) : event.count != 0;
            ++possible;
            available += counts;
            derived += counts && is_derived(event);
            if (!counts && only_available) return;
            detailed ? print_details(event) : print_row(event, !only_available);
        });
    }
    print_rule();
    if (only_available)
        fmt::print("Of {} available events, {} are derived.\n", available, derived);
    else
        fmt::print("Of {} possible events, {} are available, of which {} are derived.\n", possible,
                   available, derived);
    if (available < possible && !detailed)
        fmt::print("papi_avail -d says why the others are not.\n");
}

void native_avail(Arguments& arguments) {
    const std::optional<std::string> one = arguments.text("-e");
    const std::string wanted = arguments.text("-i").value_or("");
    const std::optional<std::string> unwanted = arguments.text("-x");
    const bool tries = arguments.flag({"-c", "--check"});
    const std::optional<std::string> library = arguments.text("-sde");
    arguments.flag({"--noqual", "--nomasks", "--nogroups"});
    arguments.finish();
    if (library) export_events_of(*library);
    print_heading("Available native events and hardware information.");
    if (one) return print_one(*one);

    const int set = new_set();
    int total = 0;
    int heading = -1;
    const auto print = [&](const Info& event) {
        if (!core::name_contains(event.symbol, wanted) ||
            (unwanted && core::name_contains(event.symbol, *unwanted)))
            return;
        if (std::exchange(heading, event.component_index) != event.component_index)
            print_section(fmt::format(" Native Events in Component: {}",
                                      PAPI_get_component_info(heading)->name));
        fmt::print("| {:<73}{:>4}|\n", event.symbol, tries && !fits(set, event) ? "<NA>" : "");
        print_boxed(fmt::format("{} ({})", event.long_descr, event.note), 11);
        if (event.units[0] != '\0') print_boxed(fmt::format("Units: {}", event.units), 4);
        print_rule();
        ++total;
    };
    for (int component = 0; component < PAPI_num_components(); ++component)
        for_each_event(PAPI_NATIVE_MASK, print, component);
    fmt::print("\nTotal events reported: {}\n", total);
}

void decode(Arguments& arguments) {
    const bool only_available = arguments.flag({"-a"});
    arguments.finish();
    fmt::print("name,derived,postfix,short_descr,long_descr,note,[native,...]\n\n");
    for_each_event(PAPI_PRESET_MASK, [&](const Info& event) {
        if (only_available && event.count == 0) return;
        fmt::print("{},{},{},{},{},{}", event.symbol, event.derived, event.postfix,
                   csv_text(event.short_descr), csv_text(event.long_descr), csv_text(event.note));
        for (unsigned term = 0; term < event.count; ++term) {
            const std::string_view name = event.name[term];
            fmt::print(",{}", name.find(',') == std::string_view::npos ? name : csv_text(name));
        }
        fmt::print("\n");
    });
}

void event_chooser(Arguments& arguments) {
    const std::vector<std::string> words = arguments.operands();
    const bool native = !words.empty() && core::same_name(words[0], "NATIVE");
    if (!native && (words.empty() || !core::same_name(words[0], "PRESET")))
        throw std::runtime_error{"the first argument must be NATIVE or PRESET."};
    const int set = new_set({words.begin() + 1, words.end()});
    print_heading("Event Chooser: Available events which can be added with given events.");
    if (!native) fmt::print("    Name        Code    Deriv Description (Note)\n");
    int total = 0;
    for_each_event(native ? PAPI_NATIVE_MASK : PAPI_PRESET_MASK, [&](const Info& event) {
        if (!fits(set, event)) return;
        if (native)
            fmt::print("{}\t{:#x}\n |{}|\n", event.symbol, event.event_code, event.long_descr);
        else
            print_row(event, false);
        ++total;
    });
    print_rule();
    fmt::print("Total events reported: {}\n", total);
}

void xml_event_info(Arguments& arguments) {
    const bool presets = arguments.flag({"-p"});
    const bool natives = arguments.flag({"-n"});
    constexpr int all = 100'000'000;
    const int only = arguments.number("-c", all, 0);
    const int set = new_set(arguments.operands());
    check(only == all || only < PAPI_num_components() ? PAPI_OK : PAPI_ENOCMP,
          "-c " + std::to_string(only));

    fmt::print("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<eventinfo>\n");
    print_xml_hardware();
    const auto print_events = [&](const char* type, int mask, int component) {
        fmt::print("  <eventset type=\"{}\">\n", type);
        int number = 0;
        const auto print = [&](const Info& event) {
            if (!fits(set, event)) return;
            fmt::print("    <event index=\"{}\" name=\"{}\" desc=\"{}\">\n    </event>\n", number++,
                       xml_text(event.symbol), xml_text(event.long_descr));
        };
        for_each_event(mask, print, component);
        fmt::print("  </eventset>\n");
    };
    for (int index = 0; index < PAPI_num_components(); ++index) {
        if (only != all && index != only) continue;
        fmt::print("<component index=\"{}\" type=\"{}\" id=\"{}\">\n", index,
                   index == 0 ? "CPU" : "Unknown", PAPI_get_component_info(index)->name);
        if (natives || !presets) print_events("NATIVE", PAPI_NATIVE_MASK, index);
        if (index == 0 && (presets || !natives)) print_events("PRESET", PAPI_PRESET_MASK, index);
        fmt::print("</component>\n");
    }
    fmt::print("</eventinfo>\n");
}

}  // namespace tallis::papi::tools
