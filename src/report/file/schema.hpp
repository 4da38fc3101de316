// The name of each member in a result file. The writer and the reader both follow it.
#pragma once

#include <string_view>
#include <tuple>

#include "report/file/recording.hpp"

namespace tallis::report::schema {

inline constexpr std::string_view format_name = "tallis-result";
inline constexpr int format_version = 1;

template <typename Owner, typename Value>
struct Field {
    const char* name;
    Value Owner::*member;
};

template <typename Owner>
inline constexpr std::tuple<> fields;

// A list of these is stored as a list for each field, which is smaller and quicker to read.
template <typename Row>
inline constexpr bool is_table = false;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FIELD(member)                       \
    Field<Owner, decltype(Owner::member)> { \
#member, &Owner::member             \
    }
#define OBJECT(Type, ...)                     \
    template <>                               \
    inline constexpr auto fields<Type> = [] { \
        using Owner = Type;                   \
        return std::make_tuple(__VA_ARGS__);  \
    }()
#define TABLE(Type, ...)                         \
    template <>                                  \
    inline constexpr bool is_table<Type> = true; \
    OBJECT(Type, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

OBJECT(Event, FIELD(name), FIELD(unit), FIELD(state), FIELD(note), FIELD(origin), FIELD(perturbed),
       FIELD(instant), FIELD(coverage), FIELD(totals), FIELD(of_machine));
OBJECT(Machine, FIELD(host), FIELD(processor), FIELD(architecture), FIELD(kernel), FIELD(cpus),
       FIELD(cpu_level));
OBJECT(Stable, FIELD(cpu_level), FIELD(seed));
OBJECT(Rank, FIELD(number), FIELD(size), FIELD(job));
OBJECT(Run, FIELD(elapsed_ns), FIELD(perturbed), FIELD(exit_status), FIELD(signal));
TABLE(Region, FIELD(process), FIELD(thread), FIELD(thread_name), FIELD(parent), FIELD(name),
      FIELD(calls), FIELD(unfinished), FIELD(incomplete), FIELD(inclusive), FIELD(exclusive),
      FIELD(minimum), FIELD(maximum), FIELD(threads));
OBJECT(Regions, FIELD(method), FIELD(events), FIELD(rows));
TABLE(SourceFile, FIELD(path), FIELD(fingerprint));
TABLE(Function, FIELD(name), FIELD(object), FIELD(source), FIELD(line), FIELD(calls), FIELD(self),
      FIELD(total));
TABLE(Inlining, FIELD(parent), FIELD(name), FIELD(source), FIELD(line));
TABLE(Line, FIELD(function), FIELD(inlining), FIELD(source), FIELD(line), FIELD(self));
TABLE(Call, FIELD(caller), FIELD(callee), FIELD(source), FIELD(line), FIELD(calls), FIELD(total));
TABLE(Frame, FIELD(parent), FIELD(function), FIELD(calls), FIELD(self));
OBJECT(Profile, FIELD(events), FIELD(samples), FIELD(objects), FIELD(sources), FIELD(inlined_names),
       FIELD(functions), FIELD(inlinings), FIELD(lines), FIELD(calls), FIELD(frames));
TABLE(Interval, FIELD(end_ns), FIELD(counts), FIELD(coverage));
OBJECT(Peak, FIELD(name), FIELD(per_second));
OBJECT(Kernel, FIELD(kind), FIELD(name), FIELD(operations), FIELD(bytes), FIELD(native_ns));
OBJECT(Roofline, FIELD(operations), FIELD(bytes), FIELD(kernels));
TABLE(RegionByRank, FIELD(places), FIELD(inclusive), FIELD(exclusive));
TABLE(FunctionByRank, FIELD(minimum), FIELD(maximum), FIELD(highest));
OBJECT(Ranks, FIELD(size), FIELD(job), FIELD(numbers), FIELD(hosts), FIELD(elapsed_ns),
       FIELD(totals), FIELD(in_regions), FIELD(regions), FIELD(functions));
OBJECT(Recording, FIELD(tallis), FIELD(started), FIELD(ended), FIELD(command), FIELD(subject),
       FIELD(machine), FIELD(rank), FIELD(method), FIELD(stable), FIELD(model), FIELD(notes),
       FIELD(runs), FIELD(events), FIELD(regions), FIELD(profile), FIELD(timeline), FIELD(roofline),
       FIELD(ranks));

#undef FIELD
#undef OBJECT
#undef TABLE

// Not every file of version 1 has these.
constexpr bool may_be_absent(std::string_view name) {
    return name == "ended" || name == "job" || name == "of_machine" || name == "ranks" ||
           name == "threads";
}

template <typename Owner>
concept Described = std::tuple_size_v<std::remove_const_t<decltype(fields<Owner>)>>
!= 0;

// Calls `visit(name, member)` for each.
template <Described Owner, typename Visitor>
void for_each_field(Visitor visit) {
    std::apply([&](const auto&... field) { (visit(field.name, field.member), ...); },
               fields<Owner>);
}

}  // namespace tallis::report::schema
