// What stands behind libsde's handles. Each is one or more of Tallis's exported events.
#pragma once

#include <sde_lib.h>
#include <tallis/export.h>

#include <atomic>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace tallis::sde {

// A result of libsde's, and its cause.
struct Failure {
    int code;
    const char* cause;
};

inline void require(bool condition, const char* cause, int code = SDE_EINVAL) {
    if (!condition) throw Failure{code, cause};
}

// Its own functions are called until it is withdrawn, which must come before it is destroyed.
class Event {
public:
    Event() = default;
    Event(const Event&) = delete;
    Event& operator=(const Event&) = delete;
    virtual ~Event() = default;

    // Throws Failure. With neither function, Tallis holds the value.
    void publish(const std::string& name, unsigned flags, std::int64_t (*read)(void*) = nullptr,
                 void (*write)(void*, std::int64_t) = nullptr);
    void add_member(const std::string& name, tallis_combination combination, const Event& member);
    void withdraw();

    [[nodiscard]] tallis_export* exported() const { return exports_.front(); }

private:
    std::vector<tallis_export*> exports_;
};

// A number that the library keeps, in a variable or behind a function.
class Registered final : public Event {
public:
    Registered(int type, papi_sde_fptr_t function, void* data);
    void publish_as(const std::string& name, int mode);

private:
    [[nodiscard]] std::int64_t read() const;
    void write(std::int64_t value) const;

    int type_;
    papi_sde_fptr_t function_;
    void* data_;
};

class Counter final : public Event {};
class Group final : public Event {};

class Recorder final : public Event {
public:
    using Compare = int (*)(const void*, const void*);

    Recorder(std::size_t value_size, Compare compare) : size_{value_size}, compare_{compare} {}
    void publish_as(const std::string& name);

    void record(std::size_t size, const void* value);
    void reset();

private:
    template <std::size_t quarters>
    static std::int64_t read_quantile(void* data);

    std::size_t size_;
    Compare compare_;
    std::mutex lock_;
    std::atomic<std::int64_t> count_ = 0;  // read without the lock, as a signal handler may
    std::string values_;
    std::string sorted_;  // of as many as there were when a quantile was last read
};

class CountingSet final : public Event {
public:
    void publish_as(const std::string& name);

    void insert(std::string_view element, std::size_t key_size, std::uint32_t type);
    void remove(std::string_view key, std::uint32_t type);

private:
    struct Entry {
        std::string element;  // the first that had this key
        std::uint32_t type;
        std::uint32_t count;
    };

    cset_list_object_t* copy_as_list();

    std::mutex lock_;
    std::unordered_map<std::string, Entry> entries_;
};

}  // namespace tallis::sde
