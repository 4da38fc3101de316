#include "sources/exact/region_session.hpp"

namespace tallis::sources::exact {
namespace {

translator::Scope translated(Scope scope) {
    if (scope == Scope::thread) return translator::Scope::thread;
    return scope == Scope::process ? translator::Scope::process : translator::Scope::descendants;
}

void call_handler(translator::Event /*event*/, ucontext_t* context, void* callback) {
    auto* const address = reinterpret_cast<void*>(context->uc_mcontext.gregs[REG_RIP]);
    (*static_cast<core::OverflowCallback*>(callback))(address, context);
}

}  // namespace

RegionSession::RegionSession(std::span<const core::NativeEvent> events, Scope scope,
                             const models::Geometry& geometry)
    : is_wide_{scope != Scope::thread},
      selection_{events},
      measurement_{selection_.mask(), translated(scope), geometry} {}

void RegionSession::start() {
    started_in_ = core::fork_generation();
    require(measurement_.start());
}

void RegionSession::read(std::span<core::Sample> totals) noexcept {
    const translator::Problem problem = measurement_.read(counts_);
    if (problem != translator::Problem::none) missed_ = reason_for(problem);
    selection_.pick(counts_, problem == translator::Problem::none ? nullptr : &missed_, totals);
}

bool RegionSession::read_fast(std::int64_t* values, const std::uint64_t* biases) noexcept {
    return started_in_ == core::fork_generation() &&
           (is_wide_ ? read_group(values, biases)
                     : measurement_.read_fast(selection_.events(), values, biases));
}

bool RegionSession::read_group(std::int64_t* values, const std::uint64_t* biases) noexcept {
    if (measurement_.read(counts_) != translator::Problem::none) return false;
    for (std::size_t event = 0; event < selection_.size(); ++event)
        values[event] = static_cast<std::int64_t>(counts_[selection_[event]] + biases[event]);
    return true;
}

void RegionSession::call_every(std::size_t event, std::uint64_t period,
                               const core::OverflowCallback& callback) {
    measurement_.call_every(selection_[event], period, call_handler,
                            &callbacks_.emplace_front(callback));
}

}  // namespace tallis::sources::exact
