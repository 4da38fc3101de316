// Owns a file descriptor.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

namespace tallis::core {

class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_{number} {}
    Descriptor(Descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    // Not close(), which is a cancellation point and may be hooked by the program.
    ~Descriptor() {
        if (number_ >= 0) syscall(SYS_close, number_);
    }

    [[nodiscard]] int number() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_ = -1;
};

}  // namespace tallis::core
