// Follows how far the program has got in each stdio stream.
//
// Most calls tell their bytes in their result. scanf and the wide functions do not, and
// getc_unlocked and putc_unlocked are inline code that only moves a pointer in the buffer. Their
// bytes are how far the position has moved: what libc has read or written for the stream, and what
// the buffer holds.
#pragma once

#include <atomic>
#include <cstdio>

#include "io_hooks/meter.hpp"

namespace tallis::io_hooks {

// Bits of FILE::_flags, which glibc keeps for old binaries.
namespace stream_flag {
inline constexpr int unbuffered = 0x2;
inline constexpr int write_only = 0x4;
inline constexpr int at_end = 0x10;
inline constexpr int in_backup = 0x100;
inline constexpr int line_buffered = 0x200;
inline constexpr int has_descriptor = 0x2000;
}  // namespace stream_flag

// Memory and cookie streams are no I/O. What a cookie's functions do is counted there.
inline bool has_descriptor(const FILE* file) {
    return file != nullptr && (file->_flags & stream_flag::has_descriptor) != 0 &&
           file->_fileno >= 0;
}

struct Track;

// One hooked call on a stream with a descriptor. It begins by counting what moved since the last.
class StreamVisit {
public:
    StreamVisit(const FILE* file, const Meter& meter);

    // The call will tell its own bytes.
    void expect_result();
    // The call comes from inline code, which may have moved bytes, and may move more.
    void note_inline_code(Family family);

    // Takes off the bytes that were pushed back, and so are read a second time.
    Word first_time(Word bytes);
    void note_pushed_back();
    void note_seek();
    // How far the call has read. Where that cannot be told, the count becomes incomplete.
    Word bytes_taken();
    // The same where it can be told, for a call whose result may say too little.
    [[nodiscard]] Word at_least(Word bytes) const;
    [[nodiscard]] bool is_followed() const { return track_ != nullptr; }

    // One of these ends it. After the second, the stream is not looked at again.
    void leave();
    void forget();

private:
    void require_position(Family family) const;

    const FILE* file_;
    const Meter& meter_;
    Track* track_;
    bool is_first_ = false;
};

// For a stream that has just been opened.
void reset_position(const FILE* file);

// libc has read or written that many bytes for the stream.
void note_fetched(const FILE* file, long bytes);
void note_flushed(const FILE* file, long bytes);

// Counts what has moved since each stream's last call: at the program's exit, or else for the
// streams on which this thread runs inline code.
void settle_streams(bool is_exiting);

}  // namespace tallis::io_hooks
