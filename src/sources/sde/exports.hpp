// The events that the program's libraries have exported, or that a set is waiting for.
#pragma once

#include <tallis/export.h>

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "core/source.hpp"

namespace tallis::sources::sde {

struct Watch {
    std::uint64_t period = 0;
    core::OverflowCallback callback;
    std::atomic<bool> is_running = false;
    std::atomic<std::uint64_t> progress = 0;
};

}  // namespace tallis::sources::sde

// There is one for each name, and it is never freed, so that no reader needs a lock.
struct tallis_export {
    // Keeps the members below from changing, and any watch from going.
    class Use {
    public:
        explicit Use(tallis_export& event) : users_{event.users} { ++users_; }
        Use(const Use&) = delete;
        Use& operator=(const Use&) = delete;
        ~Use() { --users_; }

    private:
        std::atomic<int>& users_;
    };
    void wait_for_users() const;

    alignas(64) std::atomic<std::int64_t> held = 0;
    std::atomic<int> watch_count = 0;
    std::atomic<int> users = 0;
    std::atomic<std::uint64_t> generation = 0;  // odd while it is exported
    std::array<std::atomic<tallis::sources::sde::Watch*>, 8> watches{};

    // These change only while it is not exported.
    unsigned flags = 0;
    std::int64_t (*read)(void*) = nullptr;
    void (*write)(void*, std::int64_t) = nullptr;
    void* data = nullptr;
    std::optional<tallis_combination> combination;

    // These need the registry's lock.
    std::string description;
    std::string_view unit;
    std::vector<tallis_export*> members;

    [[nodiscard]] bool is_exported() const { return generation % 2 == 1; }
};

namespace tallis::sources::sde {

struct Registry {
    std::mutex lock;
    std::map<std::string, tallis_export, std::less<>> events;
};
Registry& registry();

bool is_well_named(std::string_view name);

}  // namespace tallis::sources::sde
