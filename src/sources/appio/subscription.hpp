// Has the hooks count for one running set.
#pragma once

#include <memory>

#include "core/source.hpp"
#include "io_hooks/counters.hpp"

namespace tallis::sources::appio {

class Subscription {
public:
    // The hooks are in, unless the target is a command. Throws Error.
    Subscription(const core::Target& target, io_hooks::Word wants);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

    // From any origin that stays the same. Any thread may ask.
    void read(io_hooks::Counters& now) const noexcept;
    // What a command must join.
    [[nodiscard]] io_hooks::Memberships membership() const;

private:
    void open_period(const core::Target& target);

    io_hooks::Word wants_;
    bool uses_own_hooks_;
    std::shared_ptr<io_hooks::ThreadCounters> thread_;  // which may end first
    io_hooks::Board* board_ = nullptr;
};

}  // namespace tallis::sources::appio
