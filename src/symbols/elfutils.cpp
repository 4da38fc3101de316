#include "symbols/elfutils.hpp"

#include <dlfcn.h>

#include <optional>

namespace tallis::symbols {
namespace {

std::optional<Elfutils> load() {
    void* library = dlopen("libdw.so.1", RTLD_LAZY | RTLD_LOCAL);
    bool is_whole = library != nullptr;
    Elfutils found;
    const auto find = [&]<typename Function>(Function& function, const char* name) {
        if (is_whole) function = reinterpret_cast<Function>(dlsym(library, name));
        is_whole = function != nullptr;
    };
#define TALLIS_FIND(function) find(found.function, #function);
    TALLIS_ELFUTILS_FUNCTIONS(TALLIS_FIND)
#undef TALLIS_FIND
    return is_whole && found.elf_version(EV_CURRENT) != EV_NONE ? std::optional{found}
                                                                : std::nullopt;
}

const std::optional<Elfutils>& loaded() {
    static const std::optional<Elfutils> functions = load();
    return functions;
}

}  // namespace

bool has_elfutils() {
    return loaded().has_value();
}

const Elfutils& elfutils() {
    return *loaded();
}

}  // namespace tallis::symbols
