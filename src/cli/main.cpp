// The command line. It is the only file that includes CLI11, which is slow to compile.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>
#include <CLI/CLI.hpp>

#include <charconv>
#include <cstdio>
#include <map>
#include <span>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/profile_options.hpp"
#include "cli/subcommands.hpp"
#include "cli/usage.hpp"
#include "core/method.hpp"

namespace tallis::cli {
namespace {

constexpr const char* command_footer =
    "After the options, or after --, come the command and its arguments.";

// CLI11 could keep these only by checking them too, and each subcommand words its own refusal.
Choices& choices_of(const CLI::Option* option) {
    static std::map<const CLI::Option*, Choices> all;
    return all[option];
}

// Its help shows them in place of the value, as a|b|c.
void show_choices(CLI::Option* option, const Choices& choices) {
    choices_of(option) = choices;
    option->type_name(fmt::to_string(fmt::join(choices, "|")));
}

// For too many to show so: its help goes on with "a, b or c".
void list_choices(CLI::Option* option, const Choices& choices, std::string_view joint) {
    choices_of(option) = choices;
    option->description(fmt::format("{}{} {} {}", option->get_description(),
                                    fmt::join(choices.begin(), choices.end() - 1, ", "), joint,
                                    choices.back()));
}

void add_method_option(CLI::App& app, std::optional<Method>& method) {
    CLI::Option* option = app.add_option_function<std::string>(
        "--method",
        [&method](const std::string& text) { method = core::parse_method(text, "--method"); },
        "How to count CPU events (default: TALLIS_METHOD, else auto)");
    show_choices(option,
                 {name_of(Method::automatic), name_of(Method::hardware), name_of(Method::exact)});
}

void add_event_option(CLI::App& app, std::string& events, const std::string& help) {
    app.add_option_function<std::string>(
           "-e,--event", [&events](const std::string& list) { events += list + ','; },
           help + "; may be repeated")
        ->trigger_on_parse()
        ->type_name("EVENTS");
}

CLI::Option* add_model_options(CLI::App& app, bool& model, core::CommandOptions& run) {
    app.add_option("--caches", run.caches,
                   "The models' sizes: machine, fixed, or a list (default: TALLIS_CACHES)")
        ->type_name("SIZES");
    return app.add_flag("--model", model, "Simulate caches, branch prediction and cycles");
}

// CLI11 would wrap a negative number around, and read 010 as octal.
template <typename Number>
CLI::Option* add_number_option(CLI::App& app, const std::string& names, Number& number,
                               Number least, Number most, const std::string& help) {
    const auto parse = [&number, names, least, most](std::string_view text) {
        const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
        if (error == std::errc{} && end == text.end() && number >= least && number <= most) return;
        core::Refusal{
            Status::invalid, names.substr(names.find("--")) + " is " + core::quote(text),
            "give a whole number from " + std::to_string(least) + " to " + std::to_string(most)}
            .raise();
    };
    return app.add_option_function<std::string>(names, parse, help)->type_name("N");
}

void add_schedule_options(CLI::App& stat, StatOptions& options, CLI::Option* repeat,
                          CLI::Option* per_thread) {
    const auto add = [&](const char* names, unsigned& number, unsigned least, const char* help) {
        return add_number_option(stat, names, number, least, 2'000'000'000U, help)->type_name("MS");
    };
    add("-I,--interval-print", options.interval_ms, 1, "Print the counts of each interval")
        ->excludes(repeat, per_thread);
    add("-D,--delay", options.delay_ms, 0, "Leave out the beginning")->excludes(per_thread);
    add("--timeout", options.timeout_ms, 1, "End then, and send the command SIGTERM");
}

void add_target_options(CLI::App& stat, StatOptions& options,
                        std::initializer_list<CLI::Option*> only_for_commands) {
    const auto add = [&](const char* names, auto& value, const char* type, const char* help) {
        return stat.add_option(names, value, help)->type_name(type);
    };
    CLI::Option* pid = add("-p,--pid", options.processes, "IDS", "Count running processes");
    CLI::Option* tid =
        add("-t,--tid", options.threads, "IDS", "Count running threads")->excludes(pid);
    CLI::Option* all = stat.add_flag("-a,--all-cpus", options.all_cpus, "Count every CPU");
    CLI::Option* cpu = add("-C,--cpu", options.cpus, "LIST", "Count these CPUs, as in 0,2-3");
    CLI::Option* cgroup =
        add("-G,--cgroup", options.cgroups, "NAMES", "Count one cgroup, or one for each event");
    stat.add_flag("-A,--no-aggr", options.per_cpu, "Show each CPU apart");
    for (CLI::Option* whole : {all, cpu, cgroup}) whole->excludes(pid, tid);
    for (CLI::Option* option : only_for_commands) option->excludes(pid, tid, all, cpu, cgroup);
}

void add_event_option(CLI::App& app, StatOptions& options) {
    app.add_option_function<std::string>(
           "-e,--event", [&](const std::string& list) { options.event_lists.push_back(list); },
           "Events, separated by commas; may be repeated")
        ->trigger_on_parse()
        ->type_name("EVENTS");
}

CLI::Option* add_stable_options(CLI::App& app, StatOptions& options) {
    CLI::Option* stable = app.add_flag("--stable", options.run.stable,
                                       "Fix the addresses, random bytes and CPU that it sees");
    add_number_option(app, "--cpu-level", options.run.cpu_level, 1U, 4U,
                      "That CPU is x86-64-vN (default: 3)")
        ->needs(stable);
    add_number_option<std::uint64_t>(app, "--seed", options.run.seed, 0, UINT64_MAX,
                                     "The seed of those bytes (default: 0)")
        ->needs(stable);
    return stable;
}

CLI::App* add_ctl(CLI::App& app, CtlOptions& options) {
    CLI::App& ctl = *app.add_subcommand("ctl", "Control the counters of a named job, or list jobs");
    ctl.add_option("job", options.job, "A name given to `tallis stat --name`, USER/NAME, or `list`")
        ->required()
        ->type_name("");
    list_choices(ctl.add_option("action", options.action)->type_name(""), ctl_actions(), "or");
    add_event_option(ctl, options.events, "For set: the events, separated by commas");
    ctl.add_flag("--model", options.model, "For set: allow modelled events")->needs("--event");
    add_number_option(ctl, "--wait", options.wait_ms, 0U, 2'000'000'000U,
                      "Wait this long for the job to appear")
        ->type_name("MS");
    CLI::Option* json = ctl.add_flag("-j,--json", options.json, "Print JSON lines");
    ctl.add_option("-x,--field-separator", options.separator, "For read: print CSV, as stat does")
        ->type_name("SEPARATOR")
        ->excludes(json);
    return &ctl;
}

CLI::App* add_stat(CLI::App& app, StatOptions& options) {
    CLI::App& stat =
        *app.add_subcommand("stat", "Count a command, a running process, or whole CPUs");
    stat.footer(command_footer);
    add_event_option(stat, options);
    stat.add_option_function<std::string>(
            "-M,--metrics", [&](const std::string& list) { options.metric_groups += list + ','; },
            "Metric groups, by name or path; see `tallis list --groups`")
        ->trigger_on_parse()
        ->type_name("GROUPS");
    stat.add_flag("-d,--detailed", options.detail, "Add cache events; -dd and -ddd add more");
    add_method_option(stat, options.method);
    CLI::Option* repeat = add_number_option<std::uint64_t>(
        stat, "-r,--repeat", options.repeats, 1, 1'000'000, "Run N times, and show the means");
    CLI::Option* per_thread = stat.add_flag("--per-thread", options.run.per_thread,
                                            "Show exact events for each thread too")
                                  ->excludes(repeat);
    add_schedule_options(stat, options, repeat, per_thread);

    CLI::Option* stable = add_stable_options(stat, options);
    CLI::Option* model = add_model_options(stat, options.model, options.run);
    add_target_options(stat, options, {per_thread, stable, model});

    CLI::Option* name =
        stat.add_option("--name", options.name, "Let `tallis ctl JOB` control the counters")
            ->type_name("JOB")
            ->excludes("--repeat", "--per-thread", "--interval-print", "--delay", "--no-aggr");
    stat.add_flag("--paused", options.paused, "Begin with those counters stopped")->needs(name);

    CLI::Option* json = stat.add_flag("-j,--json", options.json, "Print JSON lines, as perf does");
    stat.add_option("-x,--field-separator", options.separator, "Print CSV, as perf does")
        ->type_name("SEPARATOR")
        ->excludes(json);
    CLI::Option* output =
        stat.add_option("-o,--output", options.output, "Write to a file, not to stderr")
            ->type_name("FILE");
    stat.add_flag("--append", options.append, "Add to that file")->needs(output);
    stat.add_option("--save", options.save, "Also write a result file, for report and compare")
        ->type_name("FILE")
        ->excludes("--interval-print", "--delay", "--no-aggr", "--cgroup", "--name");
    stat.add_flag("--regions", options.regions, "Count only the regions that the command marks")
        ->excludes("--metrics", "--detailed", "--repeat", "--interval-print", "--delay",
                   "--timeout", "--stable", "--pid", "--tid", "--all-cpus", "--cpu", "--cgroup",
                   "--no-aggr", "--name", "--json", "--field-separator");
    return &stat;
}

CLI::App* add_record(CLI::App& app, RecordOptions& options) {
    CLI::App& record = *app.add_subcommand("record", "Count a command by function, line and call");
    record.footer(command_footer);
    StatOptions& counting = options.counting;
    add_event_option(record, counting);
    record.add_option("-o,--output", counting.output, "The result file (default: tallis.json)")
        ->type_name("FILE");
    record.add_flag("--flat", options.flat, "Keep no call graph, which is faster");
    add_method_option(record, counting.method);
    add_stable_options(record, counting);
    add_model_options(record, counting.model, counting.run);
    add_number_option(record, "-F,--frequency", counting.run.samples_a_second, 1U, 100'000U,
                      "Samples a second, where it samples (default: 997)");
    add_number_option(record, "-I,--interval", counting.interval_ms, 1U, 2'000'000'000U,
                      "Add a timeline with this step")
        ->type_name("MS");
    add_number_option(record, "--timeout", counting.timeout_ms, 1U, 2'000'000'000U,
                      "Send the command SIGTERM then")
        ->type_name("MS");
    add_number_option<std::uint64_t>(record, "-r,--repeat", counting.repeats, 1, 1'000'000,
                                     "Run N times, for the totals' intervals");
    record.add_flag("--regions", counting.regions,
                    "Run it once more, to count the regions that it marks");
    record.add_flag("--roofline", options.roofline,
                    "Run it once more, natively, and measure this machine's peaks");
    return &record;
}

CLI::App* add_report(CLI::App& app, ReportOptions& options) {
    CLI::App& report = *app.add_subcommand("report", "Show a result file, or convert it");
    const auto add = [&](const char* names, auto& value, const char* type, const char* help) {
        return report.add_option(names, value, help)->type_name(type);
    };
    add("file", options.files, "FILE",
        "A result file (default: tallis.json); or a job's files, folder or common name");
    add("--job", options.job, "JOB", "Among the files of several jobs, this one");
    list_choices(add("-f,--format", options.format, "FORMAT", ""), report_formats(), "or");
    add("-o,--output", options.output, "FILE", "Write there; .html and .csv choose the format");
    add("-e,--event", options.view.event, "EVENT", "The event to show or sort by");
    list_choices(add("--by", options.parts, "PARTS", "Of "), report_parts(), "and");
    add("--match", options.view.match, "TEXT", "Only functions and regions whose names hold this");
    add_number_option<std::size_t>(report, "-n,--top", options.view.top, 1, INT32_MAX,
                                   "Rows in a table (default: 20)");
    report.add_flag("--per-thread", options.view.per_thread, "Show each thread's regions apart");
    report.add_flag("--with-source", options.view.with_source,
                    "Put the hottest lines' text in the page");
    add("--name", options.view.name, "NAME",
        "The benchmark's name for Bencher (default: the command)");
    return &report;
}

CLI::App* add_compare(CLI::App& app, CompareOptions& options) {
    CLI::App& compare =
        *app.add_subcommand("compare", "Show what changed between two result files");
    compare.add_option("base", options.base, "The earlier result")->required()->type_name("FILE");
    compare.add_option("new", options.next, "The later result")->required()->type_name("FILE");
    compare
        .add_option_function<std::string>(
            "--fail-above", [&](const std::string& limit) { options.limits.push_back(limit); },
            "Exit with 1 beyond this growth, as in instructions=1%; may be repeated")
        ->trigger_on_parse()
        ->type_name("EVENT[@NAME]=N[%]");
    show_choices(compare.add_option("-f,--format", options.format, "The default is a table"),
                 comparison_formats());
    add_number_option<std::size_t>(compare, "-n,--top", options.top, 1, INT32_MAX,
                                   "Regions and functions to list (default: 10)");
    compare.add_flag("--highest-rank", options.highest_rank,
                     "Of two jobs, compare each count's highest rank, and not its sum");
    return &compare;
}

CLI::App* add_list(CLI::App& app, ListOptions& options) {
    CLI::App& list = *app.add_subcommand("list", "Show the events that can be counted here");
    list.add_flag("-a,--all", options.all, "Also show the others, with the cause and the fix");
    CLI::Option* native = list.add_flag(
        "--native", options.native, "Show this machine's own: sysfs's, libpfm4's and the vendor's");
    list.add_flag("--groups", options.groups, "Show the metric groups")->excludes(native);
    list.add_flag("-j,--json", options.json, "Print JSON lines");
    add_method_option(list, options.method);
    list.add_flag("--model", options.model, "With the models on");
    list.add_option("text", options.pattern, "Only names that hold this text")->type_name("");
    return &list;
}

CLI::App* add_validate(CLI::App& app, ValidateOptions& options) {
    CLI::App& validate =
        *app.add_subcommand("validate", "Count kernels with known counts, and grade each event");
    add_event_option(validate, options.events, "Only these events, separated by commas");
    add_method_option(validate, options.method);
    validate.get_option("--method")
        ->description("Only this method (default: TALLIS_METHOD, else both)");
    validate.add_flag("--model", options.model, "Also grade the models");
    add_number_option(validate, "-r,--repeat", options.runs, 1U, 1000U,
                      "Run each kernel N times (default: 5)");
    validate.add_flag("-j,--json", options.json, "Print JSON lines");
    return &validate;
}

CLI::App* add_pmc(CLI::App& app, PmcOptions& options) {
    CLI::App& pmc =
        *app.add_subcommand("pmc", "Look at the counters' registers, and what they cost");
    pmc.require_subcommand(1);
    const auto add = [&](const char* name, const char* help, const char* word = nullptr) {
        CLI::App* action = pmc.add_subcommand(name, help);
        action->callback([&options, name] { options.action = name; });
        action->add_flag("-j,--json", options.json, "Print JSON lines");
        if (word == nullptr) {
            add_number_option(*action, "-C,--cpu", options.cpu, 0, 65535, "The CPU to look at");
        } else {
            action->add_option("text", options.argument, word)->required()->type_name("");
            show_choices(action->add_option("--layout", options.layout,
                                            "The vendor (default: this machine's)"),
                         {"intel", "amd", "arm"});
        }
        return action;
    };
    add("info", "The processor, its counters, and what user mode may do");
    CLI::App* read = add("read", "The time-stamp counter, and each counter with its control word");
    CLI::Option* events =
        read->add_option("-e,--event", options.argument, "Program these, and read their registers")
            ->type_name("EVENTS");
    add_number_option(*read, "--counter", options.counter, 0, 255, "Only this one")
        ->excludes(events);
    add("encode", "Make a control word", "An event, or fields such as event=0xc0,usr,en");
    add("decode", "Show a control word's fields and event", "The word, such as 0x5300c0");
    add("test", "Write patterns to a counter and a control word, and read them back");
    add("cost", "Time each way of reading, writing and stopping a counter");
    return &pmc;
}

Usage usage_of(const CLI::App& app) {
    const auto names_of = [](const std::set<CLI::Option*>& options) {
        std::set<std::string> names;
        for (const CLI::Option* option : options) names.insert(option->get_name());
        return names;
    };
    Usage usage{.name = app.get_name(),
                .about = app.get_description(),
                .runs_command = app.get_footer() == command_footer};
    for (const CLI::Option* option : app.get_options()) {
        Parameter parameter{.value = option->get_type_name(),
                            .choices = choices_of(option),
                            .about = option->get_description(),
                            .is_required = option->get_required(),
                            .takes_many = option->get_items_expected_max() > 1,
                            .needs = names_of(option->get_needs()),
                            .excludes = names_of(option->get_excludes())};
        if (option->get_items_expected_max() == 0) parameter.value.clear();
        for (const std::string& name : option->get_snames()) parameter.names.push_back('-' + name);
        for (const std::string& name : option->get_lnames()) parameter.names.push_back("--" + name);
        if (option->get_positional()) parameter.names.push_back(option->get_name());
        (option->get_positional() ? usage.operands : usage.options).push_back(parameter);
    }
    for (const CLI::App* below : app.get_subcommands([](const CLI::App*) { return true; }))
        usage.subcommands.push_back(usage_of(*below));
    return usage;
}

// Two forms that the help leaves out, since they are for the build and for the shells' scripts.
bool answer_about_usage(const CLI::App& app, std::span<char* const> words) {
    const std::string_view question = words.size() > 2 ? words[1] : "";
    if (question == "--write-manual")
        write_manual(usage_of(app), words[2]);
    else if (question == "--complete")
        write_text(STDOUT_FILENO, complete(usage_of(app), {words.begin() + 2, words.end()}));
    else
        return false;
    return true;
}

// The command's words never pass through CLI11, which would split [a,b] and take `list` for ours.
std::size_t start_of_command(const CLI::App& stat, std::span<char* const> words) {
    const auto takes_value = [&](const std::string& name) {
        const CLI::Option* option = stat.get_option_no_throw(name);
        return option != nullptr && option->get_items_expected_max() > 0;
    };
    std::size_t at = 2;
    for (; at < words.size() && words[at][0] == '-'; ++at) {
        const std::string word = words[at];
        if (word == "--") break;
        // In a cluster such as -je, the first letter that takes a value takes the rest, if any.
        std::size_t letter = 1;
        while (letter + 1 < word.size() && !takes_value({'-', word[letter]})) ++letter;
        if (word.starts_with("--") ? takes_value(word)
                                   : letter + 1 == word.size() && takes_value({'-', word[letter]}))
            ++at;
    }
    return std::min(at, words.size());
}

// Leaves the words that are ours.
std::vector<std::string> take_command(const CLI::App& runner, std::span<char*>& words) {
    std::span command = words.subspan(start_of_command(runner, words));
    words = words.first(words.size() - command.size());
    if (!command.empty() && std::string_view{command[0]} == "--") command = command.subspan(1);
    return {command.begin(), command.end()};
}

// Returns the exit status if nothing is left to do.
std::optional<int> parse(CLI::App& app, std::span<char*> words) {
    try {
        app.parse(static_cast<int>(words.size()), words.data());
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : own_failure;
    }
    return std::nullopt;
}

int count_command(const StatOptions& options) {
    return options.regions ? run_regions(options) : run_stat(options);
}

int run(int count, char** arguments) {
    std::span words{arguments, static_cast<std::size_t>(count)};
    CLI::App app{"Performance counters, with or without a PMU", "tallis"};
    app.set_version_flag("--version", "tallis " TALLIS_VERSION);
    app.require_subcommand(0, 1);
    StatOptions stat_options;
    const CLI::App* stat = add_stat(app, stat_options);
    // Setting up the other subcommands would add to the start-up of every counted command.
    if (count > 1 && stat->check_name(words[1])) {
        stat_options.command = take_command(*stat, words);
        const std::optional status = parse(app, words);
        return status ? *status : count_command(stat_options);
    }

    CtlOptions ctl_options;
    ListOptions list_options;
    ValidateOptions validate_options;
    PmcOptions pmc_options;
    RecordOptions record_options;
    ReportOptions report_options;
    CompareOptions compare_options;
    const CLI::App* record = add_record(app, record_options);
    const CLI::App* report = add_report(app, report_options);
    const CLI::App* compare = add_compare(app, compare_options);
    const CLI::App* ctl = add_ctl(app, ctl_options);
    const CLI::App* list = add_list(app, list_options);
    const CLI::App* validate = add_validate(app, validate_options);
    const CLI::App* pmc = add_pmc(app, pmc_options);
    const CLI::App* doctor =
        app.add_subcommand("doctor", "Say what this machine can count, and how to fix the rest");

    if (answer_about_usage(app, words)) return 0;
    if (count > 1 && record->check_name(words[1]))
        record_options.counting.command = take_command(*record, words);
    if (const std::optional status = parse(app, words)) return *status;
    if (*stat) return count_command(stat_options);
    if (*record) return run_record(record_options);
    if (*report) return run_report(report_options);
    if (*compare) return run_compare(compare_options);
    if (*ctl) return run_ctl(ctl_options);
    if (*list) return run_list(list_options);
    if (*validate) return run_validate(validate_options);
    if (*pmc) return run_pmc(pmc_options);
    if (*doctor) return run_doctor();
    std::fputs(app.help().c_str(), stderr);
    return own_failure;
}

}  // namespace
}  // namespace tallis::cli

int main(int count, char** arguments) {
    const auto report = [](const std::exception& error, int status) {
        std::fprintf(stderr, "tallis: %s\n", error.what());
        return status;
    };
    try {
        return tallis::cli::run(count, arguments);
    } catch (const tallis::cli::CannotRun& error) {
        return report(error, error.exit_status());
    } catch (const std::exception& error) {
        return report(error, tallis::cli::own_failure);
    }
}
