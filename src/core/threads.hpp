// Which thread is calling, and which methods are at work in which threads.
#pragma once

#include <tallis/types.hpp>

#include <cstdint>

namespace tallis::core {

// Unlike a thread id, it is never reused and costs no system call. A forked child gets a new one.
enum class ThreadSerial : std::uint64_t { none };
ThreadSerial this_thread() noexcept;
// The same, or none if this thread has never asked. The other TLS models may allocate on first use,
// which a signal handler must not.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local ThreadSerial own_serial;

// Any that has not been waited for.
bool has_children() noexcept;

// Differs between a process and the children that it forks after it first makes a Territory.
enum class ForkGeneration : std::uint32_t {};
ForkGeneration fork_generation() noexcept;

// The threads that a set counts, as far as methods go: the calling one, or for any wider scope all
// of them. The PMU would count the translator, so the two never work in one thread at once.
class Territory {
public:
    Territory() = default;
    explicit Territory(Scope scope);

    [[nodiscard]] bool uses(Method method) const noexcept;
    // False, with nothing claimed, if the other method is at work here.
    [[nodiscard]] bool claim(Method method) const noexcept;
    void release(Method method) const noexcept;

    // Changes whenever translation begins here.
    [[nodiscard]] std::uint64_t translations_begun() const noexcept;

    struct Record;

private:
    template <typename Field>
    std::uint64_t sum(Field field) const noexcept;

    Record* record_ = nullptr;
};

}  // namespace tallis::core
