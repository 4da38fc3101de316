#include "translator/runtime/settings.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "translator/cache/code_cache.hpp"
#include "translator/platform/processor.hpp"

namespace tallis::translator {
namespace {

constexpr std::size_t smallest_cache = std::size_t{16} << 10U;

std::string_view variable(const char* name) {
    constexpr std::string_view spaces{" \t\r\n"};
    const char* found = secure_getenv(name);
    std::string_view value = found == nullptr ? "" : found;
    value.remove_prefix(std::min(value.find_first_not_of(spaces), value.size()));
    return value.substr(0, value.find_last_not_of(spaces) + 1);
}

bool spells(std::string_view text, std::string_view word) {
    return std::ranges::equal(text, word, {},
                              [](unsigned char letter) { return std::tolower(letter); });
}

}  // namespace

bool Settings::is_valid() const {
    return (scheme == Scheme::avx || (scheme == Scheme::avx512 && processor().has_avx512)) &&
           cache_capacity >= smallest_cache && cache_capacity <= CodeCache::default_capacity;
}

std::optional<Settings> settings_from_environment() {
    Settings settings{processor().has_avx512 ? Scheme::avx512 : Scheme::avx,
                      CodeCache::default_capacity};
    if (const std::string_view scheme = variable("TALLIS_SCHEME"); !scheme.empty()) {
        if (!spells(scheme, "avx") && !spells(scheme, "avx512")) return std::nullopt;
        settings.scheme = spells(scheme, "avx") ? Scheme::avx : Scheme::avx512;
    }
    if (const std::string_view size = variable("TALLIS_CODE_CACHE_KB"); !size.empty()) {
        std::uint32_t kibibytes = 0;
        if (std::from_chars(size.begin(), size.end(), kibibytes).ptr != size.end())
            return std::nullopt;
        settings.cache_capacity = std::size_t{kibibytes} << 10U;
    }
    return settings.is_valid() ? std::optional{settings} : std::nullopt;
}

}  // namespace tallis::translator
