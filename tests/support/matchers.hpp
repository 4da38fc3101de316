// Matchers for Tallis's errors.
#pragma once

#include <gmock/gmock.h>
#include <tallis/types.hpp>

#include <string>

namespace tallis::test {

// For a callable: it throws an Error of this status, whose message holds `words`.
inline auto fails_with(Status status, const std::string& words) {
    return testing::Throws<Error>(
        testing::AllOf(testing::Property(&Error::status, status),
                       testing::Property(&Error::what, testing::HasSubstr(words))));
}

}  // namespace tallis::test
