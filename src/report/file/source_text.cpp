#include "report/file/source_text.hpp"

#include <array>
#include <charconv>
#include <filesystem>

#include "core/event_name.hpp"
#include "core/text.hpp"

namespace tallis::report {
namespace {

constexpr std::size_t largest_source = std::size_t{64} << 20U;

std::optional<std::string> text_at(const std::string& path) {
    std::error_code error;
    return std::filesystem::is_regular_file(path, error) ? core::read_file(path, largest_source)
                                                         : std::nullopt;
}

std::string fingerprint_of(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;
    // A checkout may change the ends of lines, and nothing else.
    for (const char letter : text)
        if (letter != '\r') hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
    std::array<char, 16> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), hash, 16).ptr};
}

std::vector<std::string> find_lines(const SourceFile& source) {
    if (source.fingerprint.empty()) return {};
    std::size_t begin = 0;
    do {
        const std::optional<std::string> text = text_at(source.path.substr(begin));
        if (!text || fingerprint_of(*text) != source.fingerprint) continue;
        std::string_view rest = *text;
        if (rest.starts_with(core::byte_order_mark))
            rest.remove_prefix(core::byte_order_mark.size());
        std::vector<std::string> lines;
        while (!rest.empty()) {
            const std::string_view line = rest.substr(0, rest.find('\n'));
            rest.remove_prefix(std::min(line.size() + 1, rest.size()));
            lines.emplace_back(line.substr(0, line.find_last_not_of(core::blanks) + 1));
        }
        return lines;
    } while ((begin = source.path.find('/', begin) + 1) != 0);
    return {};
}

}  // namespace

SourceFile describe_source(const std::string& path) {
    const std::optional<std::string> text = text_at(path);
    return {path, text ? fingerprint_of(*text) : ""};
}

const std::vector<std::string>& SourceTexts::lines_of(Index source) {
    const auto [found, is_new] = lines_.try_emplace(source);
    if (is_new) found->second = find_lines(at(sources_, source));
    return found->second;
}

std::string_view SourceTexts::line(Index source, int number) {
    if (number < 1 || number > size(source)) return {};
    return at(lines_of(source), number - 1);
}

}  // namespace tallis::report
