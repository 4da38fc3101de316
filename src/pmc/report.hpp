// What the low-level view finds: items, each with a value or the reason why it is unknown.
#pragma once

#include <tallis/types.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tallis::pmc {

struct Report {
    std::vector<Item> items;
    bool failed = false;  // something read back differently from how it was written

    // Later items are about this.
    void about(std::string subject) { subject_ = std::move(subject); }
    void text(std::string name, std::string text, std::string note = "");
    void number(std::string name, std::uint64_t number, std::string note = "");
    void word(std::string name, std::uint64_t word, std::string note = "");
    void flag(std::string name, bool on, std::string note = "");
    void unknown(std::string name, std::string reason);

private:
    std::string subject_;
};

// With all 16 digits.
std::string hexadecimal(std::uint64_t word);

// Runs `work` in a thread of its own, held on one CPU (-1: the caller's), so that it neither meets
// the caller's counters nor changes its affinity. Throws Error.
Report on_one_cpu(int cpu, const std::function<void(Report&, int cpu)>& work);

}  // namespace tallis::pmc
