// Counts the calls of stdio, which C++ streams also make.
#include "io_hooks/call.hpp"
#include "io_hooks/install.hpp"
#include "io_hooks/stream_position.hpp"

namespace tallis::io_hooks {
namespace {

const FILE* stream_of(const Call& call) {
    switch (const int subject = call.function().subject) {
        case none: return nullptr;
        case standard_input: return *standard_streams.input;
        case standard_output: return *standard_streams.output;
        default: return call.pointer<FILE>(subject);
    }
}

TALLIS_UNCOUNTED long forward(const Call& call) {
    const Action action = call.function().action;
    if (action == Action::scan || action == Action::print) return call.forward_formatted<char>();
    if (action == Action::scan_wide || action == Action::print_wide)
        return call.forward_formatted<wchar_t>();
    return call.forward();
}

long timed_stream_call(const Call& call, Meter& meter) {
    meter.start_clock();
    const long result = forward(call);
    meter.stop_clock();
    return result;
}

// Not every failure of stdio sets errno.
Transfer failure(Word requested) {
    return {.requested = requested, .error = program_errno() != 0 ? program_errno() : EIO};
}

Transfer of_items(const Call& call, long result) {
    const Word size = call.argument(call.function().detail);
    return Transfer::of(word_of(result) * size, size * call.argument(call.function().detail + 1));
}

Transfer read_by(const Call& call, long result, const FILE& file, StreamVisit& visit) {
    const bool at_end = (file._flags & stream_flag::at_end) != 0;
    const auto nothing = [=](Word requested) {
        return at_end ? Transfer{.requested = requested, .at_end = true} : failure(requested);
    };
    const auto all_or_nothing = [=](bool worked, Word bytes, Word requested = 0) {
        return worked ? Transfer::of(bytes, bytes) : nothing(requested);
    };
    const bool is_eof = static_cast<int>(result) == EOF;
    switch (const Action action = call.function().action) {
        case Action::read_items: {
            Transfer transfer = of_items(call, result);
            transfer.bytes = visit.at_least(transfer.bytes);  // the last item may be partial
            return transfer.bytes != 0 || transfer.requested == 0 ? transfer
                                                                  : nothing(transfer.requested);
        }
        case Action::get_character:
        case Action::refill: return all_or_nothing(!is_eof, 1, 1);
        case Action::get_word: return all_or_nothing(!is_eof || !at_end, sizeof(int), sizeof(int));
        case Action::get_line:
            return all_or_nothing(
                result != 0,
                result != 0 ? visit.at_least(length_of(pointer_at<char>(word_of(result)))) : 0);
        case Action::get_delimited: return all_or_nothing(result >= 0, word_of(result));
        default: {
            const Word bytes = visit.bytes_taken();
            Transfer transfer =
                all_or_nothing(action == Action::get_wide_line ? result != 0 : !is_eof, 0);
            transfer.bytes = transfer.requested = bytes;  // a failed scanf has skipped blanks
            return transfer;
        }
    }
}

Transfer written_by(const Call& call, long result) {
    const auto status = static_cast<int>(result);
    Word bytes = 1;
    switch (call.function().action) {
        case Action::write_items: {
            const Transfer transfer = of_items(call, result);
            return result != 0 || transfer.requested == 0 ? transfer : failure(transfer.requested);
        }
        case Action::drain: bytes = call.integer(1) != EOF ? 1 : 0; break;
        case Action::put_word: bytes = sizeof(int); break;
        case Action::put_string: bytes = length_of(call.pointer<char>(0)); break;
        case Action::put_line: bytes = length_of(call.pointer<char>(0)) + 1; break;
        case Action::print: bytes = status > 0 ? word_of(status) : 0; break;
        case Action::print_wide: bytes = 0; break;  // until libc converts them
        default: break;
    }
    return status < 0 ? failure(bytes) : Transfer::of(bytes, bytes);
}

long count_transfer(const Call& call, const FILE& file, Meter& meter) {
    const Action action = call.function().action;
    const Family family = action < Action::write_items ? Family::read : Family::write;
    const Channel channel = meter.channel(family, file._fileno, false);
    StreamVisit visit{&file, meter};
    if (action == Action::refill || action == Action::drain) visit.note_inline_code(family);
    if (action != Action::print_wide) visit.expect_result();
    const long result = timed_stream_call(call, meter);
    Transfer transfer =
        family == Family::read ? read_by(call, result, file, visit) : written_by(call, result);
    if (family == Family::read) transfer.bytes = visit.first_time(transfer.bytes);
    if (action == Action::print_wide && !visit.is_followed()) meter.add(channel, Field::unseen);
    visit.leave();
    meter.record(channel, transfer);
    return result;
}

long count_movement(const Call& call, const FILE& file, Meter& meter) {
    const Function& function = call.function();
    StreamVisit visit{&file, meter};
    const long result = timed_stream_call(call, meter);
    if (function.action == Action::unget && static_cast<int>(result) != EOF)
        visit.note_pushed_back();
    if (function.action == Action::seek_stream) {
        visit.note_seek();
        meter.record_seek(function.detail != none ? static_cast<long>(call.argument(1)) : 0);
    }
    visit.leave();
    return result;
}

long count_close(const Call& call, const FILE& file, const Meter& meter) {
    StreamVisit visit{&file, meter};
    meter.record_close(file._fileno);
    // Only a wide stream has bytes left to count. Any other lets go before its descriptor is free.
    const bool is_wide = file._mode > 0;
    if (!is_wide) visit.forget();
    const long result = call.forward();
    if (is_wide) visit.forget();
    return result;
}

long count_open(const Call& call, long result, const Meter& meter) {
    const auto* file = pointer_at<const FILE>(word_of(result));
    reset_position(file);
    if (call.function().action != Action::adopt_descriptor)
        meter.record_open(file != nullptr ? file->_fileno : -1);
    return result;
}

}  // namespace

TALLIS_UNCOUNTED long on_stream_call(const Call& call) {
    const Action action = call.function().action;
    const FILE* file = stream_of(call);
    if (action == Action::fetch || action == Action::flush) {
        const long result = call.forward();
        action == Action::fetch ? note_fetched(file, result) : note_flushed(file, result);
        return result;
    }
    Meter meter;
    if (action == Action::open_stream || action == Action::adopt_descriptor)
        return count_open(call, call.forward(), meter);
    if (!has_descriptor(file)) return forward(call);
    switch (action) {
        case Action::reopen_stream: return count_open(call, count_close(call, *file, meter), meter);
        case Action::close_stream: return count_close(call, *file, meter);
        case Action::unget:
        case Action::rearrange:
        case Action::seek_stream: return count_movement(call, *file, meter);
        default: return count_transfer(call, *file, meter);
    }
}

}  // namespace tallis::io_hooks
