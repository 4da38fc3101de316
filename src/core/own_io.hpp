// Keeps Tallis's own I/O out of the events that count the program's.
#pragma once

#include <cstddef>
#include <span>

// libpapi reaches libtallis's state through these, so each is in one place in a process.
#pragma GCC visibility push(default)
extern "C" long tallis_private_read(int descriptor, void* buffer, std::size_t size, long offset);
extern "C" void tallis_private_begin_own_io();
extern "C" void tallis_private_end_own_io();
#pragma GCC visibility pop

namespace tallis::core {

// One read(2), or with an offset one pread(2). It is no cancellation point.
template <typename Element>
long read_own(int descriptor, std::span<Element> buffer, long offset = -1) noexcept {
    return tallis_private_read(descriptor, buffer.data(), buffer.size_bytes(), offset);
}

// Around any other I/O of ours: stdio, C++ streams, or a library that may use them.
class OwnIo {
public:
    OwnIo() { tallis_private_begin_own_io(); }
    OwnIo(const OwnIo&) = delete;
    OwnIo& operator=(const OwnIo&) = delete;
    ~OwnIo() { tallis_private_end_own_io(); }
};

// How many of those the calling thread is in.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local unsigned own_io_depth;

}  // namespace tallis::core
