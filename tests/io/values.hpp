// A set's values, which must be complete.
#pragma once

#include <tallis/tallis.hpp>

#include <cstdint>
#include <vector>

namespace tallis::test {

inline std::vector<std::int64_t> values_of(Counters& counters) {
    std::vector<std::int64_t> values;
    for (const Reading& reading : counters.read()) values.push_back(reading.value);
    return values;
}

}  // namespace tallis::test
