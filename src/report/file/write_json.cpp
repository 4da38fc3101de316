#include <array>
#include <charconv>
#include <functional>

#include "report/file/json.hpp"
#include "report/file/schema.hpp"
#include "report/json_string.hpp"

namespace tallis::report {
namespace {

class Writer {
public:
    std::string text;

    void write(const std::string& value) { text += json_string(value); }
    void write(bool value) { text += value ? "true" : "false"; }

    template <typename Value>
    void write(const Value& value) {
        if constexpr (std::is_enum_v<Value>) {
            text += json_string(name_of(value));
        } else if constexpr (std::is_arithmetic_v<Value>) {
            std::array<char, 32> digits{};
            text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
        } else {
            text += '{';
            write_members(value, "");
        }
    }

    template <typename Value>
    void write(const std::optional<Value>& value) {
        value ? write(*value) : void(text += "null");
    }

    template <typename Row>
    void write(const std::vector<Row>& rows) {
        if constexpr (schema::is_table<Row>) {
            text += '{';
            schema::for_each_field<Row>([&](const char* name, auto member) {
                write_key(name, "\n ");
                write_list(rows, member);
            });
            text += '}';
        } else {
            write_list(rows, std::identity{});
        }
    }

    template <typename Owner>
    void write_members(const Owner& owner, const char* gap) {
        schema::for_each_field<Owner>([&](const char* name, auto member) {
            write_key(name, gap);
            write(owner.*member);
        });
        text += '}';
    }

private:
    void write_key(const char* name, const char* gap) {
        text.append(text.ends_with('{') ? "" : ",").append(gap).append("\"");
        text.append(name).append("\":");
    }

    template <typename Row, typename Part>
    void write_list(const std::vector<Row>& rows, Part part) {
        text += '[';
        for (const Row& row : rows) {
            if (&row != rows.data()) text += ',';
            write(std::invoke(part, row));
        }
        text += ']';
    }
};

}  // namespace

std::string to_json(const Recording& recording) {
    Writer writer{R"({"format":)" + json_string(schema::format_name) + R"(,"version":)"};
    writer.write(schema::format_version);
    writer.write_members(recording, "\n");
    return std::move(writer.text += '\n');
}

}  // namespace tallis::report
