#include "io_hooks/stream_position.hpp"

#include <algorithm>

namespace tallis::io_hooks {

// We do not hold the stream's lock, so positions mean something only while calls do not overlap.
struct Track {
    const FILE* file = nullptr;
    std::uint32_t epoch = 0;
    std::atomic<std::uint16_t> visitors = 0;
    std::atomic<bool> has_overlapped = false;
    bool expects_result = false;
    bool reads_inline = false;
    bool writes_inline = false;
    std::uint32_t pushed_back = 0;
    Word thread = 0;  // of the latest visit
    long fetched = 0;
    long flushed = 0;
    long taken_before = 0;  // the positions up to which bytes are counted
    long given_before = 0;
};

namespace {

// Two for each descriptor, since a socket often has a stream each way.
constinit std::array<Track, 8192> tracks;
constinit std::atomic<std::size_t> tracks_used = 0;
constinit std::atomic<bool> has_seen_inline_code = false;

Track* place_of(const FILE* file) {
    const std::size_t index =
        2 * word_of(file->_fileno) + ((file->_flags & stream_flag::write_only) != 0 ? 1 : 0);
    return index < tracks.size() ? &tracks[index] : nullptr;
}

bool follows(const Track& track, const FILE* file) {
    return track.file == file && track.epoch == state.epoch.load(std::memory_order_relaxed);
}

Track* track_of(const FILE* file) {
    Track* track = has_descriptor(file) ? place_of(file) : nullptr;
    return track != nullptr && follows(*track, file) ? track : nullptr;
}

long taken_from(const Track& track, const FILE& file) {
    const bool in_backup = (file._flags & stream_flag::in_backup) != 0;
    return track.fetched - (file._IO_read_end - file._IO_read_ptr) -
           (in_backup ? file._IO_save_end - file._IO_save_base : 0);
}

long given_to(const Track& track, const FILE& file) {
    return track.flushed + (file._IO_write_ptr - file._IO_write_base);
}

void mark_position(Track& track, const FILE& file) {
    track.taken_before = taken_from(track, file);
    track.given_before = given_to(track, file);
}

bool is_alone(const Track& track) {
    std::atomic_thread_fence(std::memory_order_acquire);
    return !track.has_overlapped.load(std::memory_order_relaxed);
}

Word without_pushed_back(Track& track, Word bytes) {
    const auto repeated = static_cast<std::uint32_t>(std::min<Word>(track.pushed_back, bytes));
    if (repeated != 0) track.pushed_back -= repeated;
    return bytes - repeated;
}

// Inline code never gets past an unbuffered stream's hook. Leaving those out keeps libc's own
// messages out, whether or not the program has used stderr.
bool may_hide_writes(const FILE& file) {
    return (file._flags & stream_flag::unbuffered) == 0 || file._mode > 0;
}

TALLIS_UNCOUNTED void add_to(const Meter& meter, Family family, const FILE& file, Field field,
                             long amount) {
    if (amount > 0) meter.add(meter.channel(family, file._fileno, false), field, word_of(amount));
}

void catch_up(Track& track, const FILE& file, const Meter& meter) {
    const long taken = taken_from(track, file) - track.taken_before;
    const long given = given_to(track, file) - track.given_before;
    if (!is_alone(track)) {
        if (track.reads_inline) add_to(meter, Family::read, file, Field::unseen, 1);
        if (track.writes_inline) add_to(meter, Family::write, file, Field::unseen, 1);
        return;
    }
    if (taken == 0 && given == 0) return;
    track.taken_before += taken;
    track.given_before += given;
    if (taken > 0) {
        add_to(meter, Family::read, file, Field::bytes,
               static_cast<long>(without_pushed_back(track, word_of(taken))));
    }
    if (may_hide_writes(file)) add_to(meter, Family::write, file, Field::bytes, given);
}

void begin_track(Track& track, const FILE& file) {
    track.file = &file;
    track.epoch = state.epoch.load(std::memory_order_relaxed);
    track.has_overlapped = false;
    track.reads_inline = track.writes_inline = false;
    track.pushed_back = 0;
    mark_position(track, file);
    const auto needed = static_cast<std::size_t>(&track - tracks.data()) + 1;
    for (std::size_t used = tracks_used;
         used < needed && !tracks_used.compare_exchange_weak(used, needed);) {
    }
}

// A stream may have been closed through a pointer to fclose that was taken before the hooks.
bool is_mapped(const FILE* file) {
    constexpr int no_such_operation = -1;  // refused only after the set has been read
    return system_call(SYS_rt_sigprocmask, no_such_operation, file, 0, 8) != -EFAULT &&
           system_call(SYS_rt_sigprocmask, no_such_operation, &file->_mode, 0, 8) != -EFAULT;
}

}  // namespace

TALLIS_UNCOUNTED StreamVisit::StreamVisit(const FILE* file, const Meter& meter)
    : file_{file}, meter_{meter}, track_{place_of(file)} {
    if (track_ == nullptr) return;
    if (track_->visitors++ != 0) {
        track_->has_overlapped = true;
    } else if (!follows(*track_, file)) {
        is_first_ = true;
        begin_track(*track_, *file);
    }
    track_->thread = thread_pointer();
    catch_up(*track_, *file, meter);
}

TALLIS_UNCOUNTED void StreamVisit::expect_result() {
    if (track_ != nullptr) track_->expects_result = true;
}

TALLIS_UNCOUNTED void StreamVisit::note_inline_code(Family family) {
    const bool reads = family == Family::read;
    const int always_calls = stream_flag::unbuffered | (reads ? 0 : stream_flag::line_buffered);
    if ((file_->_flags & always_calls) != 0) return;
    // From now on positions are followed between sets too, so that a start loses none.
    if (!has_seen_inline_code.load(std::memory_order_relaxed) &&
        !has_seen_inline_code.exchange(true))
        ++tallis_io_users;
    require_position(family);
    if (track_ == nullptr) return;
    (reads ? track_->reads_inline : track_->writes_inline) = true;
    const bool has_used_buffer = reads ? file_->_IO_read_ptr > file_->_IO_read_base
                                       : file_->_IO_write_ptr > file_->_IO_write_base;
    if (is_first_ && has_used_buffer) add_to(meter_, family, *file_, Field::unseen, 1);
}

TALLIS_UNCOUNTED void StreamVisit::require_position(Family family) const {
    if (track_ == nullptr || !is_alone(*track_)) add_to(meter_, family, *file_, Field::unseen, 1);
}

TALLIS_UNCOUNTED Word StreamVisit::first_time(Word bytes) {
    return track_ != nullptr ? without_pushed_back(*track_, bytes) : bytes;
}

TALLIS_UNCOUNTED void StreamVisit::note_pushed_back() {
    if (track_ != nullptr) ++track_->pushed_back;
}

TALLIS_UNCOUNTED void StreamVisit::note_seek() {
    if (track_ != nullptr) track_->pushed_back = 0;
}

TALLIS_UNCOUNTED Word StreamVisit::bytes_taken() {
    const long taken = track_ != nullptr ? taken_from(*track_, *file_) - track_->taken_before : 0;
    require_position(Family::read);
    if (taken < 0) add_to(meter_, Family::read, *file_, Field::unseen, 1);
    return word_of(std::max(taken, 0L));
}

TALLIS_UNCOUNTED Word StreamVisit::at_least(Word bytes) const {
    const long taken = track_ != nullptr ? taken_from(*track_, *file_) - track_->taken_before : 0;
    return taken > 0 && is_alone(*track_) ? std::max(bytes, word_of(taken)) : bytes;
}

TALLIS_UNCOUNTED void StreamVisit::leave() {
    if (track_ == nullptr) return;
    mark_position(*track_, *file_);
    track_->expects_result = false;
    --track_->visitors;
}

TALLIS_UNCOUNTED void StreamVisit::forget() {
    if (track_ == nullptr) return;
    track_->file = nullptr;
    --track_->visitors;
}

TALLIS_UNCOUNTED void reset_position(const FILE* file) {
    Track* track = has_descriptor(file) ? place_of(file) : nullptr;
    if (track != nullptr) begin_track(*track, *file);
}

TALLIS_UNCOUNTED void note_fetched(const FILE* file, long bytes) {
    if (Track* track = track_of(file); track != nullptr && bytes > 0) track->fetched += bytes;
}

TALLIS_UNCOUNTED void note_flushed(const FILE* file, long bytes) {
    Track* track = track_of(file);
    if (track == nullptr || bytes <= 0) return;
    // Another thread's fflush(NULL) or exit is about to move the pointers.
    if (track->thread != thread_pointer()) track->has_overlapped = true;
    track->flushed += bytes;
    if (track->expects_result || !may_hide_writes(*file)) return;
    // A wide stream's bytes are all counted here, under libc's lock.
    const long hidden = file->_mode > 0 ? bytes : track->flushed - track->given_before;
    if (hidden <= 0 || (file->_mode <= 0 && !is_alone(*track))) return;
    track->given_before += hidden;
    add_to(Meter{}, Family::write, *file, Field::bytes, hidden);
}

TALLIS_UNCOUNTED void settle_streams(bool is_exiting) {
    if (!is_exiting && !has_seen_inline_code.load(std::memory_order_relaxed)) return;
    const Meter meter;
    for (std::size_t index = 0; index < tracks_used; ++index) {
        Track& track = tracks[index];
        const FILE* file = track.file;
        const bool is_wanted = is_exiting || (track.thread == thread_pointer() &&
                                              (track.reads_inline || track.writes_inline));
        if (file == nullptr || !is_wanted || !is_mapped(file) || track_of(file) != &track) continue;
        if (track.visitors++ == 0) catch_up(track, *file, meter);
        --track.visitors;
    }
}

}  // namespace tallis::io_hooks
