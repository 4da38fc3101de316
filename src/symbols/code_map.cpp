#include "symbols/code_map.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "core/event_name.hpp"
#include "core/text.hpp"

namespace tallis::symbols {
namespace {

constexpr std::size_t largest_perf_map = std::size_t{1} << 30U;
constexpr const char* anonymous = "[anonymous]";

SymbolTable read_perf_map(pid_t process) {
    const std::string path = fmt::format("/tmp/perf-{}.map", process);
    // Anyone may write to /tmp.
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
        (status.st_uid != geteuid() && status.st_uid != 0))
        return {};
    return parse_perf_map(core::read_file(path, largest_perf_map).value_or(""));
}

}  // namespace

Position outermost(Position position, const report::Profile& profile) {
    while (position.inlining != none) {
        const report::Inlining& call = report::at(profile.inlinings, position.inlining);
        position = {call.source, call.line, call.parent};
    }
    return position;
}

CodeMap::CodeMap(const core::Profile& raw, report::Profile& named, std::vector<std::string>& notes)
    : named_{named}, names_{named} {
    std::map<std::pair<std::string, pid_t>, Object*> known;
    for (const core::CodeFile& file : raw.files) {
        Object*& object = known[{file.path, file.path.empty() ? file.process : 0}];
        if (object == nullptr) {
            object = objects_.emplace_back(std::make_unique<Object>()).get();
            object->path = file.path.empty() ? anonymous : file.path;
        }
        by_file_.push_back(object);
    }
    for (const core::CodePlace& place : raw.places) by_file_[place.file]->is_used = true;
    for (const core::CallFrame& frame : raw.frames) by_file_[frame.function.file]->is_used = true;

    if (!has_elfutils())
        notes.emplace_back(
            "functions have no names without libdw. Fix: install libdw1 (elfutils).");
    std::vector<std::string> unread;
    for (const auto& [file, object] : known) {
        if (object->is_used) read(*object, {file.first, file.second});
        if (object->is_used && has_elfutils() && !object->elf && object->path.starts_with('/'))
            unread.push_back(core::quote(object->path));
    }
    if (!unread.empty()) {
        notes.push_back(fmt::format(
            "the functions of {}{} have no names, as it could not be read when the command ended. "
            "Fix: keep it in place until then.",
            unread[0],
            unread.size() > 1 ? fmt::format(" (and of {} more)", unread.size() - 1) : ""));
    }

    for (const core::CodePlace& place : raw.places) want_line(place);
    for (const core::CallFrame& frame : raw.frames)
        if (frame.parent != core::CallFrame::no_parent) want_line(frame.call);
    for (const std::unique_ptr<Object>& object : objects_) {
        if (!object->lines) continue;
        std::vector<std::uint64_t>& addresses = object->addresses;
        std::ranges::sort(addresses);
        addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
        object->positions = object->lines->find(addresses, names_);
        object->lines.reset();
    }
}

void CodeMap::read(Object& object, const core::CodeFile& file) {
    if (file.path.empty()) {
        object.table = read_perf_map(file.process);
    } else if (has_elfutils() && object.elf.emplace(file.path)) {
        object.table = object.elf->read_symbols();
        if (!object.lines.emplace(*object.elf)) object.lines.reset();
    } else {
        object.elf.reset();
    }
}

void CodeMap::want_line(core::CodePlace place) {
    Object& object = *by_file_[place.file];
    if (!object.lines) return;
    const std::uint64_t address = object.address_of(place);
    object.addresses.push_back(address);
    // A function's own line is that of its first instruction.
    if (object.latest != nullptr && object.latest->holds(address)) return;
    object.latest = object.table.find(address);
    if (object.latest != nullptr) object.addresses.push_back(object.latest->begin);
}

Position CodeMap::Object::position_at(std::uint64_t address) const {
    const auto found = std::ranges::lower_bound(addresses, address);
    if (found == addresses.end() || *found != address) return {};
    return positions[static_cast<std::size_t>(found - addresses.begin())];
}

Position CodeMap::position_of(core::CodePlace place) const {
    const Object& object = *by_file_[place.file];
    return object.positions.empty() ? Position{} : object.position_at(object.address_of(place));
}

Index CodeMap::function_at(core::CodePlace place) {
    Object& object = *by_file_[place.file];
    const std::uint64_t address = object.address_of(place);
    if (object.latest == nullptr || !object.latest->holds(address))
        object.latest = object.table.find(address);
    const std::vector<Symbol>& symbols = object.table.symbols();
    if (object.functions.empty()) object.functions.assign(symbols.size() + 1, none);
    Index& function =
        object.latest != nullptr
            ? object.functions[static_cast<std::size_t>(object.latest - symbols.data())]
            : object.functions.back();
    if (function == none) function = add_function(object, object.latest);
    return function;
}

Index CodeMap::add_function(Object& object, const Symbol* symbol) {
    const Index home =
        row_for(object_names_, object.path, named_.objects, [&] { return object.path; });
    const std::string file = object.path.substr(object.path.rfind('/') + 1);
    report::Function function{.object = home};
    if (symbol == nullptr) {
        function.name = file.starts_with('[') ? file : '[' + file + ']';
    } else {
        function.name = symbol->name.empty() ? fmt::format("{}+{:#x}", file, symbol->begin)
                                             : demangled(symbol->name);
        const Position position = outermost(object.position_at(symbol->begin), named_);
        function.source = position.source;
        function.line = position.line;
    }
    // A JIT compiles a function many times, and a reader can tell apart no two of one name and
    // file.
    return row_for(merged_functions_, fmt::format("{} {} {}", home, function.source, function.name),
                   named_.functions, [&] { return std::move(function); });
}

}  // namespace tallis::symbols
