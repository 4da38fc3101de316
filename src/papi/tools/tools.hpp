// The papi_* tools. Scripts read their output, so its headings and columns are PAPI's.
#pragma once

#include <fmt/core.h>
#include <papi.h>

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tallis::papi::tools {

// A tool takes each option that it knows, and then the operands. All throw on a mistake.
class Arguments {
public:
    explicit Arguments(std::vector<std::string> words) : words_{std::move(words)} {}

    bool flag(std::initializer_list<std::string_view> spellings);
    std::optional<std::string> text(std::string_view option);
    int number(std::string_view option, int otherwise, int lowest = 1);
    std::vector<std::string> operands();
    void finish();

private:
    std::vector<std::string> words_;
};

// Thrown once PAPI_perror has said what failed.
struct Reported : std::exception {};
void check(int result, const std::string& action);

// An event set, of the CPU's component.
int new_set(const std::vector<std::string>& events = {});
// Calls `visit` with each event of the kind that `mask` gives.
void for_each_event(int mask, const std::function<void(const PAPI_event_info_t&)>& visit,
                    int component = 0);

void print_rule(char letter = '-');
// The version and the machine, which most tools begin with.
void print_heading(std::string_view title);

void avail(Arguments& arguments);
void clockres(Arguments& arguments);
void command_line(Arguments& arguments);
void component_avail(Arguments& arguments);
void cost(Arguments& arguments);
void decode(Arguments& arguments);
void error_codes(Arguments& arguments);
void event_chooser(Arguments& arguments);
void hardware_avail(Arguments& arguments);
void mem_info(Arguments& arguments);
void multiplex_cost(Arguments& arguments);
void native_avail(Arguments& arguments);
void version(Arguments& arguments);
void xml_event_info(Arguments& arguments);

}  // namespace tallis::papi::tools
