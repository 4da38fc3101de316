// The names of the exact events. docs/exact-events.md defines each.
#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "sources/exact/exact_source.hpp"
#include "translator/event.hpp"

namespace tallis::sources {
namespace {

using translator::Event;

class EventList {
public:
    void add(Event event, std::string name, std::string description, std::string_view unit = {},
             std::string_view alias = {}) {
        events[static_cast<std::size_t>(event)] = {.name = std::move(name),
                                                   .alias = alias,
                                                   .description = std::move(description),
                                                   .unit = unit,
                                                   .code{static_cast<std::uint32_t>(event)},
                                                   .method = Method::exact,
                                                   .origin = Origin::exact,
                                                   .can_overflow = true};
    }

    // A floating-point class has two events: its instructions, and then their operations.
    void add_class(Event instructions, const std::string& stem, const std::string& title) {
        add(instructions, stem + "-instructions", title + " instructions");
        add(static_cast<Event>(static_cast<unsigned>(instructions) + 1), stem + "-operations",
            title + " operations, over all lanes");
    }

    std::vector<core::NativeEvent> events{translator::exact_event_count};
};

void add_general_events(EventList& list) {
    list.add(Event::instructions, "instructions", "Instructions completed");
    list.add(Event::branches, "branches", "Jumps, calls and returns", "", "branch-instructions");
    list.add(Event::conditional_branches, "conditional-branches", "Conditional jumps");
    list.add(Event::unconditional_branches, "unconditional-branches",
             "Unconditional jumps, calls and returns");
    list.add(Event::taken_branches, "taken-branches", "Conditional jumps that were taken");
    list.add(Event::not_taken_branches, "not-taken-branches",
             "Conditional jumps that fell through");
    list.add(Event::calls, "calls", "Call instructions");
    list.add(Event::returns, "returns", "Return instructions");
    list.add(Event::indirect_branches, "indirect-branches",
             "Jumps and calls through a register or memory");
    list.add(Event::loads, "loads", "Instructions that read memory");
    list.add(Event::stores, "stores", "Instructions that write memory");
    list.add(Event::loads_and_stores, "loads-and-stores", "Loads plus stores");
    list.add(Event::load_bytes, "load-bytes", "Bytes read from memory", "bytes");
    list.add(Event::store_bytes, "store-bytes", "Bytes written to memory", "bytes");
    list.add(Event::vector_instructions, "vector-instructions", "Instructions on packed data");
    list.add(Event::atomic_instructions, "atomic-instructions", "Locked read-modify-writes");
    list.add(Event::system_calls, "system-calls", "System call instructions");
}

void add_floating_point_events(EventList& list) {
    list.add_class(Event::fp_instructions, "fp", "Floating-point");
    list.add_class(Event::half_instructions, "half", "Half-precision");
    list.add_class(Event::single_instructions, "single", "Single-precision");
    list.add_class(Event::double_instructions, "double", "Double-precision");
    list.add_class(Event::x87_instructions, "x87", "x87 arithmetic");

    list.add_class(Event::single_scalar_instructions, "single-scalar", "Scalar single-precision");
    list.add_class(Event::single_128_instructions, "single-128", "128-bit single-precision");
    list.add_class(Event::single_256_instructions, "single-256", "256-bit single-precision");
    list.add_class(Event::single_512_instructions, "single-512", "512-bit single-precision");
    list.add_class(Event::single_vector_instructions, "single-vector", "Packed single-precision");

    list.add_class(Event::double_scalar_instructions, "double-scalar", "Scalar double-precision");
    list.add_class(Event::double_128_instructions, "double-128", "128-bit double-precision");
    list.add_class(Event::double_256_instructions, "double-256", "256-bit double-precision");
    list.add_class(Event::double_512_instructions, "double-512", "512-bit double-precision");
    list.add_class(Event::double_vector_instructions, "double-vector", "Packed double-precision");

    list.add_class(Event::fma_instructions, "fma", "Fused multiply-add");
    list.add_class(Event::add_instructions, "add", "Floating-point add and subtract");
    list.add_class(Event::multiply_instructions, "multiply", "Floating-point multiply");
    list.add_class(Event::divide_instructions, "divide", "Floating-point divide");
    list.add_class(Event::square_root_instructions, "square-root", "Floating-point square-root");
}

// perf's names for what is exact here.
struct Synonym {
    const char* name;
    const char* formula;
};
constexpr std::array synonyms{
    Synonym{"L1-dcache-loads", "exact:::loads"},
    Synonym{"L1-dcache-stores", "exact:::stores"},
    Synonym{"l1-data-accesses", "exact:::loads-and-stores"},
    Synonym{"dTLB-loads", "exact:::loads"},
    Synonym{"dTLB-stores", "exact:::stores"},
    Synonym{"branch-loads", "exact:::branches"},
};

void add_synonyms(std::vector<core::NativeEvent>& events) {
    for (std::size_t index = 0; index < synonyms.size(); ++index) {
        const std::string_view meant = std::strrchr(synonyms.at(index).formula, ':') + 1;
        core::NativeEvent event = *std::ranges::find(events, meant, &core::NativeEvent::name);
        event.name = synonyms.at(index).name;
        event.alias = {};
        event.code.config = index + 1;
        events.push_back(std::move(event));
    }
}

void add_modelled_events(std::vector<core::NativeEvent>& events) {
    for (const Event event : translator::modelled_events) {
        const models::Measure& measure = translator::measure_of(event);
        events.push_back({.name = std::string{measure.name},
                          .alias = measure.alias,
                          .description = std::string{measure.description},
                          .code{static_cast<std::uint32_t>(event)},
                          .method = Method::exact,
                          .origin = Origin::modelled,
                          .can_overflow = true});
    }
}

std::vector<core::NativeEvent> named_events() {
    EventList list;
    add_general_events(list);
    add_floating_point_events(list);
    add_synonyms(list.events);
    add_modelled_events(list.events);
    return std::move(list.events);
}

}  // namespace

ExactSource::ExactSource() : Source{"exact", named_events()} {}

std::string_view ExactSource::formula_of(const core::NativeEvent& event) const {
    return event.code.config == 0 ? "" : synonyms.at(event.code.config - 1).formula;
}

}  // namespace tallis::sources
