#include <nlohmann/json.hpp>

#include <utility>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "report/file/json.hpp"
#include "report/file/schema.hpp"

namespace tallis::report {
namespace {

using Json = nlohmann::json;

// It gathers the names of the members that it leaves.
struct Mismatch {
    std::string path;
};

void expect(bool holds) {
    if (!holds) throw Mismatch{};
}

// Members that it does not know are passed over, so that a release may add some.
struct Reader {
    static void read(const Json& json, std::string& value) {
        expect(json.is_string());
        json.get_to(value);
    }

    static void read(const Json& json, bool& value) {
        expect(json.is_boolean());
        json.get_to(value);
    }

    static void read(const Json& json, double& value) {
        expect(json.is_number());
        json.get_to(value);
    }

    template <typename Value>
    static void read(const Json& json, Value& value) {
        if constexpr (std::is_enum_v<Value>) {
            expect(json.is_string());
            for (value = {}; name_of(value) != json.get_ref<const std::string&>();) {
                value = static_cast<Value>(static_cast<int>(value) + 1);
                expect(!name_of(value).empty());
            }
            expect(!name_of(value).empty());
        } else if constexpr (std::is_integral_v<Value>) {
            expect(json.is_number_unsigned() ? std::in_range<Value>(json.get<std::uint64_t>())
                                             : json.is_number_integer() &&
                                                   std::in_range<Value>(json.get<std::int64_t>()));
            json.get_to(value);
        } else {
            for_each_member<Value>(
                json, [&](const Json& part, auto member) { read(part, value.*member); });
        }
    }

    template <typename Value>
    static void read(const Json& json, std::optional<Value>& value) {
        if (!json.is_null()) read(json, value.emplace());
    }

    template <typename Row>
    static void read(const Json& json, std::vector<Row>& rows) {
        if constexpr (schema::is_table<Row>) {
            bool is_first = true;
            for_each_member<Row>(json, [&](const Json& column, auto member) {
                if (std::exchange(is_first, false)) rows.resize(column.size());
                read_list(column, rows, member);
            });
        } else {
            rows.resize(json.size());
            read_list(json, rows, std::identity{});
        }
    }

    template <typename Row, typename Part>
    static void read_list(const Json& json, std::vector<Row>& rows, Part part) {
        expect(json.is_array() && json.size() == rows.size());
        for (std::size_t row = 0; row < rows.size(); ++row)
            read(json[row], std::invoke(part, rows[row]));
    }

    template <typename Owner, typename Visitor>
    static void for_each_member(const Json& json, Visitor visit) {
        expect(json.is_object());
        schema::for_each_field<Owner>([&](const char* name, auto member) {
            try {
                const auto found = json.find(name);
                expect(found != json.end());
                visit(*found, member);
            } catch (Mismatch& mismatch) {
                mismatch.path = name + (mismatch.path.empty() ? "" : '.' + mismatch.path);
                throw;
            }
        });
    }
};

Json parse(std::string_view text, std::string_view name) {
    try {
        return Json::parse(text);
    } catch (const Json::exception& error) {
        const auto* syntax = dynamic_cast<const Json::parse_error*>(&error);
        const bool is_ours = text.find(schema::format_name) != std::string_view::npos ||
                             (!text.empty() && to_json({}).starts_with(text));
        if (!is_ours) raise_foreign(name, text);
        if (syntax == nullptr) raise_damaged(name, "it holds a number that is out of range");
        if (syntax->byte <= text.size())
            raise_damaged(name, "it is not JSON from byte " + std::to_string(syntax->byte) + " on");
        core::Refusal{Status::invalid,
                      core::quote(name) + " is truncated: it ends after " +
                          std::to_string(text.size()) + " bytes",
                      "copy it again in full, or record again"}
            .raise();
    }
}

}  // namespace

void raise_foreign(std::string_view name, std::string_view head) {
    const bool is_wide = head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF");
    if (is_wide)
        core::Refusal{Status::invalid, core::quote(name) + " is in UTF-16", "save it as UTF-8"}
            .raise();
    core::Refusal{Status::invalid,
                  core::quote(name) + (head.empty() ? " is empty" : " is not a Tallis result file"),
                  "give a file from `tallis record`, `tallis stat --save` or TALLIS_EVENTS"}
        .raise();
}

void raise_damaged(std::string_view name, const std::string& fault) {
    core::Refusal{Status::invalid, core::quote(name) + " is damaged: " + fault,
                  "restore it from a copy, or record again"}
        .raise();
}

Recording from_json(std::string_view text, std::string_view name) {
    const Json json = parse(text, name);
    if (!json.contains("format") || json["format"] != schema::format_name)
        raise_foreign(name, text);
    if (!json.contains("version") || !json["version"].is_number_unsigned() || json["version"] == 0)
        raise_damaged(name, "it has no version");
    if (const auto version = json["version"].get<std::uint64_t>();
        version > schema::format_version) {
        core::Refusal{Status::invalid,
                      core::quote(name) + " is from a newer Tallis: its format is version " +
                          std::to_string(version) + ", and this one reads up to " +
                          std::to_string(schema::format_version),
                      "upgrade Tallis"}
            .raise();
    }
    Recording recording;
    try {
        Reader::read(json, recording);
    } catch (const Mismatch& mismatch) {
        raise_damaged(name, '`' + mismatch.path + "` is missing, or of the wrong type or length");
    }
    if (const std::string fault = fault_in(recording); !fault.empty()) raise_damaged(name, fault);
    return recording;
}

}  // namespace tallis::report
