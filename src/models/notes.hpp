// Where the models write down what they find.
#pragma once

#include <cstddef>
#include <cstdint>

#include "models/measures.hpp"

namespace tallis::models {

// Told where in a trace each finding came from.
class Witness {
public:
    enum class Place : std::uint8_t {
        start,   // of a step
        end,     //
        branch,  // in a step or shortly before it
        word,    // of the access stream
    };

    struct Where {
        Place place;
        std::size_t index;
        std::uint32_t bytes_back = 0;  // from the end of the step to that of the branch
    };

    virtual void found(Finding finding, unsigned amount, const Where& where) = 0;

protected:
    ~Witness() = default;
};

struct Notes {
    Witness* witness = nullptr;
    Findings findings{};

    void add(Finding finding, unsigned amount, const Witness::Where& where) {
        findings[finding] += amount;
        if (witness != nullptr) [[unlikely]]
            witness->found(finding, amount, where);
    }
};

}  // namespace tallis::models
