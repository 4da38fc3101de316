#include "sources/perf/pmus.hpp"

#include <algorithm>
#include <bit>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "core/text.hpp"

namespace tallis::sources::perf {
namespace {

constexpr std::array<std::string_view, 3> word_names{"config", "config1", "config2"};

std::uint64_t lowest_bit(std::uint64_t bits) {
    return bits & (~bits + 1);
}

std::optional<Pmu> read_pmu(const std::string& folder, const std::string& name) {
    Pmu pmu{.name = name, .folder = folder + '/' + name};
    const auto type = core::parse_number(pmu.file("type"));
    if (!type) return std::nullopt;
    pmu.type = static_cast<std::uint32_t>(*type);
    const auto cpus_in = [&](std::string_view path) {
        pmu.cpus = core::parse_ranges(pmu.file(path), most_cpus).value_or(std::vector<int>{});
        return !pmu.cpus.empty();
    };
    if (cpus_in("cpus") || name == "cpu")
        pmu.kind = Kind::core;
    else if (cpus_in("cpumask"))
        pmu.kind = Kind::machine;
    return pmu;
}

bool is_box_of(std::string_view box, std::string_view unit) {
    const std::size_t digits = box.find_last_not_of("0123456789") + 1;
    if (digits > 0 && digits < box.size() && box[digits - 1] == '_')
        box = box.substr(0, digits - 1);
    constexpr std::string_view prefix = "uncore_";
    return core::same_name(box, unit) ||
           (box.starts_with(prefix) && core::same_name(box.substr(prefix.size()), unit));
}

class TermEncoder {
public:
    explicit TermEncoder(const Pmu& pmu) : pmu_{pmu}, fields_{pmu.fields()} {
        for (std::size_t word = 0; word < word_names.size(); ++word)
            fields_.push_back({std::string{word_names.at(word)}, word, ~std::uint64_t{0}});
    }

    Configs encode(std::string_view terms) && {
        apply(terms, true);
        if (!unfilled_.empty())
            fail("needs a value for " + core::quote(unfilled_[0]), "add " + unfilled_[0] + "=N");
        return configs_;
    }

private:
    void apply(std::string_view terms, bool may_name_event) {
        while (!terms.empty()) {
            std::string_view value = core::take_until(terms, ',');
            if (value.empty()) continue;
            const bool bare = value.find('=') == std::string_view::npos;
            const std::string_view name = core::take_until(value, '=');
            const auto event = bare && may_name_event ? pmu_.find_event(name) : std::nullopt;
            if (event)
                apply(pmu_.file("events/" + *event), false);
            else if (name != "period")  // sysfs may suggest one for sampling
                set(name, bare ? "1" : core::trimmed(value));
        }
    }

    void set(std::string_view name, std::string_view value) {
        const auto field = std::find_if(fields_.begin(), fields_.end(), [&](const Field& known) {
            return core::same_name(known.name, name);
        });
        if (field == fields_.end()) {
            std::string known;
            for (const Field& other : fields_) known += (known.empty() ? "" : ", ") + other.name;
            fail("has no event or field " + core::quote(name),
                 "use an event that `tallis list` shows, or " + known, Status::unknown_event);
        }
        std::erase(unfilled_, field->name);
        if (value == "?") {
            unfilled_.push_back(field->name);
            return;
        }
        const auto number = core::parse_number(value);
        if (number && field->put(*number, configs_)) return;
        fail("cannot take " + core::quote(value) + " for " + field->name,
             "give a number of at most " + std::to_string(std::popcount(field->mask)) + " bits");
    }

    [[noreturn]] void fail(const std::string& fault, const std::string& fix,
                           Status status = Status::invalid) const {
        core::Refusal{status, "the PMU " + core::quote(pmu_.name) + ' ' + fault, fix}.raise();
    }

    const Pmu& pmu_;
    std::vector<Field> fields_;
    std::vector<std::string> unfilled_;
    Configs configs_{};
};

}  // namespace

std::optional<Field> Field::parse(std::string_view name, std::string_view format) {
    const auto* word =
        std::find(word_names.begin(), word_names.end(), core::take_until(format, ':'));
    const auto bits = core::parse_ranges(format, 64);
    if (word == word_names.end() || !bits || bits->empty()) return std::nullopt;
    Field field{std::string{name}, static_cast<std::size_t>(word - word_names.begin())};
    for (const int bit : *bits) field.mask |= std::uint64_t{1} << bit;
    return field;
}

bool Field::put(std::uint64_t value, Configs& configs) const {
    std::uint64_t bits = configs.at(word) & ~mask;
    for (std::uint64_t left = mask; left != 0; left &= left - 1, value >>= 1U)
        if ((value & 1U) != 0) bits |= lowest_bit(left);
    if (value == 0) configs.at(word) = bits;
    return value == 0;
}

std::uint64_t Field::get(const Configs& configs) const {
    std::uint64_t value = 0;
    std::uint64_t next = 1;
    for (std::uint64_t left = mask; left != 0; left &= left - 1, next <<= 1U)
        if ((configs.at(word) & lowest_bit(left)) != 0) value |= next;
    return value;
}

std::string Pmu::file(std::string_view path) const {
    return std::string{
        core::trimmed(core::read_file(folder + '/' + std::string{path}).value_or(""))};
}

std::vector<Field> Pmu::fields() const {
    std::vector<Field> fields;
    for (const std::string& field_name : core::list_folder(folder + "/format"))
        if (auto field = Field::parse(field_name, file("format/" + field_name)))
            fields.push_back(std::move(*field));
    return fields;
}

std::vector<std::string> Pmu::events() const {
    std::vector<std::string> names = core::list_folder(folder + "/events");
    std::erase_if(names, [](const std::string& entry) {
        return entry.ends_with(".scale") || entry.ends_with(".unit") ||
               entry.ends_with(".per-pkg") || entry.ends_with(".snapshot");
    });
    return names;
}

std::optional<std::string> Pmu::find_event(std::string_view event) const {
    for (std::string& known : events())
        if (core::same_name(known, event)) return std::move(known);
    return std::nullopt;
}

Configs Pmu::encode(std::string_view terms) const {
    return TermEncoder{*this}.encode(terms);
}

std::span<const Pmu> Pmus::all() const {
    std::call_once(scanned_, [this] {
        for (const std::string& name : core::list_folder(folder_))
            if (auto pmu = read_pmu(folder_, name)) pmus_.push_back(std::move(*pmu));
    });
    return pmus_;
}

std::vector<const Pmu*> Pmus::cores() const {
    std::vector<const Pmu*> found;
    for (const Pmu& pmu : all())
        if (pmu.kind == Kind::core) found.push_back(&pmu);
    return found;
}

std::vector<const Pmu*> Pmus::named(std::string_view name) const {
    std::vector<const Pmu*> boxes;
    for (const Pmu& pmu : all()) {
        if (core::same_name(pmu.name, name)) return {&pmu};
        if (is_box_of(pmu.name, name)) boxes.push_back(&pmu);
    }
    return core::same_name(name, "cpu") ? cores() : boxes;
}

}  // namespace tallis::sources::perf
