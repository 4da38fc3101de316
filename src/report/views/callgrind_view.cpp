// The format of callgrind_annotate and KCachegrind.
#include <fmt/format.h>

#include <cctype>
#include <map>
#include <set>
#include <utility>

#include "core/event_name.hpp"
#include "report/views/labels.hpp"
#include "report/views/sums.hpp"
#include "report/views/views.hpp"

namespace tallis::report {
namespace {

// A name is written once, and is a number from then on.
class NameTable {
public:
    std::string operator()(const std::string& name) {
        const auto [found, is_new] = numbers_.try_emplace(name, numbers_.size() + 1);
        return fmt::format("({}){}", found->second, is_new ? ' ' + core::printable(name) : "");
    }

private:
    std::map<std::string, std::size_t> numbers_;
};

class Writer {
public:
    explicit Writer(const Recording& recording) : profile_{require_profile(recording)} {
        const std::vector<Event> events = profiled_events(recording);
        require_counted(events[column_of(events, std::nullopt)]);
        text = fmt::format(
            "# callgrind format\nversion: 1\ncreator: tallis {}\ncmd: {}\npositions: line\n",
            core::printable(recording.tallis), title_of(recording));
        std::string names;
        std::set<std::string> taken;
        for (std::size_t column = 0; column < events.size(); ++column) {
            if (events[column].state != State::counted) continue;
            columns_.push_back(column);
            const std::string title = core::printable(events[column].name);
            std::string name = title;
            std::erase_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; });
            if (name.empty() || std::isdigit(name[0]) != 0) name.insert(0, "e");
            while (!taken.insert(name).second) name += std::to_string(column);
            text += fmt::format("desc: Event {0}: {1} ({2})\nevent: {0} : {1} ({2})\n", name, title,
                                label_of(recording, column));
            names += ' ' + name;
        }
        text += fmt::format("events:{}\nsummary:{}\n", names, costs(sum_profile(profile_)));
    }

    void write(const Function& function, const std::vector<const Line*>& lines,
               const std::vector<const Call*>& calls) {
        text += fmt::format("\nob={}\n", objects_(at(profile_.objects, function.object)));
        text += fmt::format("fl={}\n", file(function.source));
        text += fmt::format("fn={}\n", functions_(function.name));
        Index current = function.source;
        const auto move_to = [&](Index source) {
            if (std::exchange(current, source) == source) return;
            text += fmt::format("{}={}\n", source == function.source ? "fe" : "fi", file(source));
        };
        Counts rest = function.self;
        for (const Line* line : lines) {
            move_to(line->source);
            text += fmt::format("{}{}\n", line->line, costs(line->self));
            for (std::size_t event = 0; event < rest.size(); ++event)
                rest[event] -= line->self[event];
        }
        move_to(function.source);
        if (std::ranges::any_of(rest, std::identity{})) text += fmt::format("0{}\n", costs(rest));
        for (const Call* call : calls) {
            const Function& callee = at(profile_.functions, call->callee);
            move_to(call->source != none ? call->source : function.source);
            text += fmt::format("cob={}\n", objects_(at(profile_.objects, callee.object)));
            text += fmt::format("cfi={}\n", file(callee.source));
            // Readers take the cost of no calls for the caller's own.
            text += fmt::format("cfn={}\ncalls={} {}\n{}{}\n", functions_(callee.name),
                                std::max<std::int64_t>(call->calls, 1), callee.line, call->line,
                                costs(call->total));
        }
    }

    std::string text;

private:
    std::string file(Index source) {
        return files_(source != none ? at(profile_.sources, source).path : "???");
    }

    [[nodiscard]] std::string costs(const Counts& counts) const {
        std::string line;
        for (const std::size_t column : columns_)
            line += ' ' + std::to_string(std::max<std::int64_t>(counts[column], 0));
        return line;
    }

    const Profile& profile_;
    std::vector<std::size_t> columns_;
    NameTable objects_;
    NameTable files_;
    NameTable functions_;
};

}  // namespace

std::string callgrind_view(const Recording& recording, const ViewOptions& /*options*/) {
    Writer writer{recording};
    const Profile& profile = require_profile(recording);
    const std::vector<Line> sums = sum_lines(profile);
    std::vector<std::vector<const Line*>> lines(profile.functions.size());
    std::vector<std::vector<const Call*>> calls(profile.functions.size());
    for (const Line& line : sums) at(lines, line.function).push_back(&line);
    for (const Call& call : profile.calls) at(calls, call.caller).push_back(&call);
    for (std::size_t function = 0; function < lines.size(); ++function)
        writer.write(profile.functions[function], lines[function], calls[function]);
    return std::move(writer.text);
}

}  // namespace tallis::report
