#include "symbols/names.hpp"

#include "report/file/source_text.hpp"
#include "symbols/symbol_table.hpp"

namespace tallis::symbols {

Index Names::source(const std::string& path) {
    return row_for(sources_, path, profile_.sources, [&] { return report::describe_source(path); });
}

Index Names::inlining(Index parent, const std::string& mangled_name, Index source, int line) {
    const Index name = row_for(inlined_names_, mangled_name, profile_.inlined_names,
                               [&] { return demangled(mangled_name); });
    return row_for(inlinings_, {parent, name, source, line}, profile_.inlinings, [&] {
        return report::Inlining{parent, name, source, line};
    });
}

}  // namespace tallis::symbols
