#include "pmc/report.hpp"

#include <sched.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <future>

#include "core/refusal.hpp"
#include "sources/perf/pmus.hpp"

namespace tallis::pmc {

void Report::text(std::string name, std::string text, std::string note) {
    items.push_back({subject_, std::move(name), std::move(text), std::move(note), true});
}

void Report::number(std::string name, std::uint64_t number, std::string note) {
    text(std::move(name), std::to_string(number), std::move(note));
    items.back().number = number;
}

void Report::word(std::string name, std::uint64_t word, std::string note) {
    text(std::move(name), hexadecimal(word), std::move(note));
    items.back().number = word;
}

void Report::flag(std::string name, bool on, std::string note) {
    text(std::move(name), on ? "yes" : "no", std::move(note));
    items.back().number = on;
}

void Report::unknown(std::string name, std::string reason) {
    text(std::move(name), "unknown", std::move(reason));
    items.back().known = false;
}

std::string hexadecimal(std::uint64_t word) {
    std::array<char, 20> text{};
    std::snprintf(text.data(), text.size(), "0x%016" PRIx64, word);
    return text.data();
}

Report on_one_cpu(int cpu, const std::function<void(Report&, int cpu)>& work) {
    const int chosen = cpu == -1 ? sched_getcpu() : cpu;
    const auto run = [&] {
        std::vector<cpu_set_t> only(sources::perf::most_cpus / CPU_SETSIZE);
        const std::size_t size = only.size() * sizeof only[0];
        CPU_SET_S(static_cast<std::size_t>(chosen), size, only.data());
        if (sched_setaffinity(0, size, only.data()) != 0) {
            core::Refusal{Status::invalid, "cannot run on CPU " + std::to_string(chosen),
                          "give one that is online, and that this process may use"}
                .raise();
        }
        Report report;
        work(report, chosen);
        return report;
    };
    return std::async(std::launch::async, run).get();
}

}  // namespace tallis::pmc
