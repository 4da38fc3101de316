// Where there is no translator, exact events keep their names, and say why they cannot count.
#include "sources/exact/exact_source.hpp"

namespace tallis::sources {
namespace {

core::Refusal no_translator() {
    return {Status::unavailable, "exact counting exists only on x86-64", "use the hardware method"};
}

}  // namespace

std::optional<core::Refusal> ExactSource::check(const core::NativeEvent& /*event*/,
                                                const core::Target& /*target*/) const {
    return no_translator();
}

std::unique_ptr<core::Session> ExactSource::open(std::span<const core::NativeEvent> /*events*/,
                                                 const core::Target& /*target*/) const {
    no_translator().raise();
}

}  // namespace tallis::sources
