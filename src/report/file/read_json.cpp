// RapidJSON parses several times as fast as nlohmann-json, which tells over thousands of ranks.
#define RAPIDJSON_NOMEMBERITERATORCLASS
#include <rapidjson/document.h>

#include <charconv>
#include <functional>
#include <utility>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "report/file/json.hpp"
#include "report/file/schema.hpp"

namespace tallis::report {
namespace {

using Json = rapidjson::Value;

// It gathers the names of the members that it leaves.
struct Mismatch {
    std::string path;
};

void expect(bool holds) {
    if (!holds) throw Mismatch{};
}

std::string_view text_of(const Json& json) {
    expect(json.IsString());
    return {json.GetString(), json.GetStringLength()};
}

const Json* member_of(const Json& json, const char* name) {
    if (!json.IsObject()) return nullptr;
    const auto* found = json.FindMember(name);
    return found != json.MemberEnd() ? &found->value : nullptr;
}

std::size_t length_of(const Json& json) {
    expect(json.IsArray());
    return json.Size();
}

// Members that it does not know are passed over, so that a release may add some.
struct Reader {
    static void read(const Json& json, std::string& value) { value = text_of(json); }

    static void read(const Json& json, bool& value) {
        expect(json.IsBool());
        value = json.GetBool();
    }

    static void read(const Json& json, double& value) {
        expect(json.IsNumber());
        value = json.GetDouble();
    }

    template <typename Value>
    static void read(const Json& json, Value& value) {
        if constexpr (std::is_enum_v<Value>) {
            for (value = {}; name_of(value) != text_of(json);) {
                value = static_cast<Value>(static_cast<int>(value) + 1);
                expect(!name_of(value).empty());
            }
            expect(!name_of(value).empty());
        } else if constexpr (std::is_unsigned_v<Value>) {
            expect(json.IsUint64() && std::in_range<Value>(json.GetUint64()));
            value = static_cast<Value>(json.GetUint64());
        } else if constexpr (std::is_integral_v<Value>) {
            expect(json.IsInt64() && std::in_range<Value>(json.GetInt64()));
            value = static_cast<Value>(json.GetInt64());
        } else {
            for_each_member<Value>(
                json, [&](const Json& part, auto member) { read(part, value.*member); });
        }
    }

    template <typename Value>
    static void read(const Json& json, std::optional<Value>& value) {
        if (!json.IsNull()) read(json, value.emplace());
    }

    template <typename Row>
    static void read(const Json& json, std::vector<Row>& rows) {
        if constexpr (schema::is_table<Row>) {
            bool is_first = true;
            for_each_member<Row>(json, [&](const Json& column, auto member) {
                if (std::exchange(is_first, false)) rows.resize(length_of(column));
                read_list(column, rows, member);
            });
        } else {
            rows.resize(length_of(json));
            read_list(json, rows, std::identity{});
        }
    }

    template <typename Row, typename Part>
    static void read_list(const Json& json, std::vector<Row>& rows, Part part) {
        expect(length_of(json) == rows.size());
        for (std::size_t row = 0; row < rows.size(); ++row)
            read(json.Begin()[row], std::invoke(part, rows[row]));
    }

    template <typename Owner, typename Visitor>
    static void for_each_member(const Json& json, Visitor visit) {
        expect(json.IsObject());
        schema::for_each_field<Owner>([&](const char* name, auto member) {
            try {
                const Json* found = member_of(json, name);
                if (found == nullptr) return expect(schema::may_be_absent(name));
                visit(*found, member);
            } catch (Mismatch& mismatch) {
                mismatch.path = name + (mismatch.path.empty() ? "" : '.' + mismatch.path);
                throw;
            }
        });
    }
};

// RapidJSON 1.1 either rounds doubles loosely or trips over tiny ones, so it only finds the
// numbers.
struct Document : rapidjson::Document {
    // NOLINTNEXTLINE(readability-identifier-naming): RapidJSON's name
    bool RawNumber(const char* digits, rapidjson::SizeType size, bool /*copy*/) {
        const auto converts = [&](auto& number) {
            const auto [end, error] = std::from_chars(digits, digits + size, number);
            return error == std::errc{} && end == digits + size;
        };
        if (std::int64_t whole = 0; converts(whole)) return Int64(whole);
        if (std::uint64_t large = 0; converts(large)) return Uint64(large);
        double real = 0;
        return converts(real) && Double(real);
    }

    std::string text;  // its strings lie in this
};

void parse(Document& json, std::string_view text, std::string_view name) {
    // A cut character is read to its full length.
    json.text.reserve(text.size() + 4);
    json.text.append(text).append(4, '\0');
    rapidjson::InsituStringStream bytes{json.text.data()};
    if (text.starts_with(core::byte_order_mark)) bytes.src_ += core::byte_order_mark.size();
    // Without recursion, no depth of nesting overflows the stack.
    constexpr unsigned flags = rapidjson::kParseIterativeFlag | rapidjson::kParseInsituFlag |
                               rapidjson::kParseNumbersAsStringsFlag |
                               rapidjson::kParseValidateEncodingFlag;
    rapidjson::ParseResult result;
    auto fill = [&](rapidjson::Document& /*same*/) {
        result = rapidjson::Reader{}.Parse<flags>(bytes, json);
        return !result.IsError();
    };
    json.Populate(fill);
    const bool is_used_up = bytes.Tell() >= text.size();
    if (!result.IsError() && is_used_up) return;
    const bool is_ours = text.find(schema::format_name) != std::string_view::npos ||
                         (!text.empty() && to_json({}).starts_with(text));
    if (!is_ours) raise_foreign(name, text);
    if (result.Code() == rapidjson::kParseErrorNumberTooBig ||
        result.Code() == rapidjson::kParseErrorTermination)
        raise_damaged(name, "it holds a number that is out of range");
    if (!is_used_up)
        raise_damaged(name, "it is not JSON from byte " + std::to_string(bytes.Tell() + 1) + " on");
    core::Refusal{Status::invalid,
                  core::quote(name) + " is truncated: it ends after " +
                      std::to_string(text.size()) + " bytes",
                  "copy it again in full, or record again"}
        .raise();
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
    Document json;
    parse(json, text, name);
    const Json* format = member_of(json, "format");
    if (format == nullptr || !format->IsString() || text_of(*format) != schema::format_name)
        raise_foreign(name, text);
    const Json* number = member_of(json, "version");
    if (number == nullptr || !number->IsUint64() || number->GetUint64() == 0)
        raise_damaged(name, "it has no version");
    if (const std::uint64_t version = number->GetUint64(); version > schema::format_version) {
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
