#include "pmc/exact_counter.hpp"

#include "sources/registry.hpp"
#include "translator/library_call.hpp"

namespace tallis::pmc {

ExactCounter::ExactCounter() : events_{sources::catalogue(), {.method = Method::exact}} {
    events_.add("instructions");
    events_.prepare();
}

TALLIS_GATE void ExactCounter::start() noexcept {
    TALLIS_LIBRARY_CALL;
    try {
        events_.start();
    } catch (const std::exception&) {  // the set keeps the failure, and reads report it
    }
}

TALLIS_GATE void ExactCounter::stop() noexcept {
    TALLIS_LIBRARY_CALL;
    events_.stop();
}

TALLIS_GATE void ExactCounter::write(std::uint64_t value) noexcept {
    TALLIS_LIBRARY_CALL;
    const auto number = static_cast<std::int64_t>(value);
    events_.write({&number, 1});
}

TALLIS_GATE std::optional<std::uint64_t> ExactCounter::read() noexcept {
    TALLIS_LIBRARY_CALL;
    std::int64_t number = 0;
    if (events_.read({&number, 1}) != nullptr) return std::nullopt;
    return static_cast<std::uint64_t>(number);
}

}  // namespace tallis::pmc
