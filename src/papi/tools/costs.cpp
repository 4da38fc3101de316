// The tools that run and time something.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "papi/tools/tools.hpp"

namespace tallis::papi::tools {
namespace {

class Samples {
public:
    // What `clock` gains over each call of `work`.
    template <typename Work>
    Samples(int count, Work work, long long (*clock)() = PAPI_get_real_cyc)
        : sorted_(static_cast<std::size_t>(count)) {
        for (long long& sample : sorted_) {
            const long long before = clock();
            const int result = work();
            sample = clock() - before;
            if (result < PAPI_OK) check(result, "a timed call");
        }
        std::sort(sorted_.begin(), sorted_.end());
    }

    [[nodiscard]] long long percentile(std::size_t percent) const {
        return sorted_[(sorted_.size() - 1) * percent / 100];
    }
    [[nodiscard]] double mean() const {
        return std::accumulate(sorted_.begin(), sorted_.end(), 0.0) / size();
    }
    [[nodiscard]] double deviation() const {
        double squares = 0;
        for (const double middle = mean(); const long long sample : sorted_)
            squares += std::pow(static_cast<double>(sample) - middle, 2);
        return std::sqrt(squares / size());
    }
    [[nodiscard]] long count_above(double limit) const {
        return sorted_.end() - std::upper_bound(sorted_.begin(), sorted_.end(), limit);
    }

private:
    [[nodiscard]] double size() const { return static_cast<double>(sorted_.size()); }

    std::vector<long long> sorted_;
};

struct CostOptions {
    int repeats;
    int bins;
    bool histogram;
    bool percentiles;
    bool outliers;
};

template <typename Work>
void print_cost(const CostOptions& options, const std::string& title, Work work) {
    const Samples cost{options.repeats, work};
    fmt::print(
        "\nTotal cost for {} over {} iterations\nmin cycles   : {}\nmax cycles   : {}\n"
        "mean cycles  : {:f}\nstd deviation: {:f}\n",
        title, options.repeats, cost.percentile(0), cost.percentile(100), cost.mean(),
        cost.deviation());
    if (options.percentiles)
        for (const std::size_t percent : {25U, 50U, 75U, 99U})
            fmt::print("{}% cycles   : {}\n", percent, cost.percentile(percent));
    if (options.outliers) {
        fmt::print("\nCalls beyond 1 to 10 standard deviations above the mean:\n");
        for (int steps = 1; steps <= 10; ++steps)
            fmt::print("  {}\t", cost.count_above(cost.mean() + steps * cost.deviation()));
        fmt::print("\n");
    }
    if (!options.histogram) return;
    const long long width = (cost.percentile(100) - cost.percentile(0)) / options.bins + 1;
    for (long long from = cost.percentile(0); from <= cost.percentile(100); from += width) {
        const long count = cost.count_above(static_cast<double>(from - 1)) -
                           cost.count_above(static_cast<double>(from + width - 1));
        const auto stars =
            static_cast<std::size_t>((60 * count + options.repeats - 1) / options.repeats);
        fmt::print("{:8}:{} {}\n", from, std::string(stars, '*'), count);
    }
}

// 1,000,000 multiplications and as many additions, each with a load and a store.
void fixed_loop() {
    volatile double value = 1;
    for (int round = 0; round < 1'000'000; ++round) value = value * 0.5 + 1;
}

}  // namespace

void command_line(Arguments& arguments) {
    const bool as_unsigned = arguments.flag({"-u"});
    const bool as_hexadecimal = arguments.flag({"-x"});
    const std::vector<std::string> asked = arguments.operands();
    if (asked.empty()) throw std::runtime_error{"no event is named. Fix: add PAPI_TOT_INS, say."};
    const int set = new_set();
    std::vector<std::string> added;
    for (const std::string& name : asked) {
        const int result = PAPI_add_named_event(set, name.c_str());
        if (result == PAPI_OK) {
            fmt::print("Successfully added: {}\n", added.emplace_back(name));
            continue;
        }
        fmt::print("Failed adding: {}\nbecause: {}\n", name, PAPI_strerror(result));
        std::fflush(stdout);
        PAPI_perror(nullptr);
    }
    if (added.empty()) throw Reported{};

    std::vector<long long> values(added.size());
    const int started = PAPI_start(set);
    fixed_loop();
    const int stopped = started == PAPI_OK ? PAPI_stop(set, values.data()) : started;
    check(stopped, "counting");
    fmt::print("\n");
    for (std::size_t index = 0; index < added.size(); ++index) {
        const auto bits = static_cast<unsigned long long>(values[index]);
        const std::string decimal =
            as_unsigned ? std::to_string(bits) : std::to_string(values[index]);
        fmt::print("{} : \t{}\n", added[index],
                   as_hexadecimal ? fmt::format("{:#x}", bits) : decimal);
    }
    fmt::print("\n{:-<34}\n", "");
}

void clockres(Arguments& arguments) {
    arguments.finish();
    fmt::print("Printing Clock latency and resolution.\n{:-<47}\n", "");
    const auto print_clock = [](const char* name, long long (*clock)()) {
        constexpr int count = 1'000'000;
        const Samples steps{count, [] { return PAPI_OK; }, clock};
        const auto ticks = static_cast<double>(std::max(steps.count_above(0), 1L));
        fmt::print(
            "{}: min {}.000  max {}.000\n{:19}average {:.3f} std {:.3f}\n{} : {:7.3f}    {:7.3f}\n",
            name, steps.percentile(0), steps.percentile(100), "", steps.mean(), steps.deviation(),
            name, steps.mean(), steps.mean() * count / ticks);
    };
    print_clock("PAPI_get_real_cyc", PAPI_get_real_cyc);
    print_clock("PAPI_get_real_usec", PAPI_get_real_usec);
    print_clock("PAPI_get_virt_cyc", PAPI_get_virt_cyc);
    print_clock("PAPI_get_virt_usec", PAPI_get_virt_usec);
}

void cost(Arguments& arguments) {
    const CostOptions options{arguments.number("-t", 1'000'000), arguments.number("-b", 100),
                              arguments.flag({"-d"}), arguments.flag({"-p"}),
                              arguments.flag({"-s"})};
    arguments.finish();
    const char* second = PAPI_query_event(PAPI_TOT_CYC) == PAPI_OK ? "PAPI_TOT_CYC" : "PAPI_BR_INS";
    const int set = new_set({"PAPI_TOT_INS", second});
    std::vector<long long> buffer(3);
    long long* const values = buffer.data();
    fmt::print("The set holds PAPI_TOT_INS and {}.\n", second);
    print_cost(options, "loop latency", [] { return PAPI_OK; });
    print_cost(options, "PAPI_start/stop (2 counters)", [=] {
        const int started = PAPI_start(set);
        return started == PAPI_OK ? PAPI_stop(set, values) : started;
    });
    check(PAPI_start(set), "PAPI_start");
    print_cost(options, "PAPI_read (2 counters)", [=] { return PAPI_read(set, values); });
    print_cost(options, "PAPI_read_ts (2 counters)",
               [=] { return PAPI_read_ts(set, values, values + 2); });
    print_cost(options, "PAPI_accum (2 counters)", [=] { return PAPI_accum(set, values); });
    print_cost(options, "PAPI_reset (2 counters)", [=] { return PAPI_reset(set); });
    check(PAPI_stop(set, nullptr), "PAPI_stop");
}

void multiplex_cost(Arguments& arguments) {
    const int fewest = arguments.number("-m", 1);
    const int most = arguments.number("-x", 10);
    const int repeats = arguments.number("-t", 100'000);
    const bool skipped = arguments.flag({"-k"});
    arguments.flag({"-s"});
    arguments.finish();
    if (skipped) return;
    const int set = new_set();
    check(PAPI_set_multiplex(set), "PAPI_set_multiplex");
    fmt::print("# mean cycles\n#{:>7}{:>14}{:>14}{:>14}{:>14}\n", "events", "start/stop", "read",
               "accum", "reset");
    std::vector<long long> values;
    for_each_event(PAPI_NATIVE_MASK, [&](const PAPI_event_info_t& event) {
        if (std::ssize(values) == most ||
            PAPI_add_event(set, static_cast<int>(event.event_code)) != PAPI_OK)
            return;
        values.push_back(0);
        if (std::ssize(values) < fewest) return;
        const Samples start{repeats,
                            [&] { return PAPI_start(set) | PAPI_stop(set, values.data()); }};
        check(PAPI_start(set), "PAPI_start");
        const Samples read{repeats, [&] { return PAPI_read(set, values.data()); }};
        const Samples accum{repeats, [&] { return PAPI_accum(set, values.data()); }};
        const Samples reset{repeats, [&] { return PAPI_reset(set); }};
        check(PAPI_stop(set, nullptr), "PAPI_stop");
        fmt::print("{:8}{:14.1f}{:14.1f}{:14.1f}{:14.1f}\n", values.size(), start.mean(),
                   read.mean(), accum.mean(), reset.mean());
    });
}

}  // namespace tallis::papi::tools
