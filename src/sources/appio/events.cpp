#include "sources/appio/events.hpp"

#include <algorithm>
#include <array>

#include "sources/appio/hooking.hpp"

namespace tallis::sources::appio {
namespace {

using io_hooks::Family;
using io_hooks::Field;
using io_hooks::Word;
namespace quantity = io_hooks::quantity;

// An EventCode's kind. Its config is the quantity.
enum Form : std::uint32_t { total, bytes, time, mean_request, mean_stride, open_descriptors };

constexpr core::Reason lost_program{
    "a program was executed that cannot be hooked: it is static, gains privilege, does not use "
    "glibc, or cannot reach Tallis",
    "link it dynamically, or count the kernel's view with io:::rchar and io:::wchar"};
constexpr core::Reason unseen_bytes{
    "scanf, wide characters or the inline getc_unlocked and putc_unlocked were used on a stream "
    "that could not be followed",
    "start the set before the stream is used, and use the stream in one thread at a time"};

struct FieldName {
    Field field;
    Form form;
    std::string_view suffix;
    std::string_view before;  // the family's words
    std::string_view after;
    bool for_sockets;
};

constexpr std::array<FieldName, 9> fields{{
    {Field::bytes, bytes, "BYTES", "Bytes moved by", "", true},
    {Field::calls, total, "CALLS", "All", ", whatever their result", true},
    {Field::errors, total, "ERR", "Failed", "", true},
    {Field::interrupted, total, "INTERRUPTED", "Failed", " that a signal interrupted", false},
    {Field::would_block, total, "WOULD_BLOCK", "All", " that found the descriptor not ready", true},
    {Field::short_calls, total, "SHORT", "All", " that moved some bytes, but not all", true},
    {Field::ends, total, "EOF", "All", " that found the end of the data", false},
    {Field::requested, mean_request, "BLOCK_SIZE", "Mean size asked for by", "", false},
    {Field::ticks, time, "USEC", "Wall-clock time in", "", true},
}};

core::NativeEvent event_of(std::string name, std::string description, Form form,
                           std::size_t source) {
    constexpr std::array<std::string_view, 6> units{"", "bytes", "us", "bytes", "bytes", ""};
    return {.name = std::move(name),
            .description = std::move(description),
            .unit = units.at(form),
            .code = {form, source},
            .instant = form == mean_request || form == mean_stride,
            .perturbable = form == time};
}

Family family_of(const core::EventCode& event) {
    return static_cast<Family>(event.config / static_cast<std::size_t>(Field::count));
}

}  // namespace

std::vector<core::NativeEvent> list_events() {
    struct FamilyName {
        Family family;
        std::string_view prefix;
        std::string_view words;
    };
    constexpr std::array<FamilyName, 5> families{{
        {Family::read, "READ_", " reads"},
        {Family::write, "WRITE_", " writes and sends"},
        {Family::receive, "RECV_", " receives"},
        {Family::socket_read, "SOCK_READ_", " reads on sockets"},
        {Family::socket_write, "SOCK_WRITE_", " writes and sends on sockets"},
    }};
    std::vector<core::NativeEvent> events;
    events.reserve(45);
    for (const auto& [family, prefix, words] : families) {
        for (const FieldName& name : fields) {
            if ((family >= Family::socket_read && !name.for_sockets) ||
                (family == Family::write && name.field == Field::ends))
                continue;
            events.push_back(event_of(std::string{prefix}.append(name.suffix),
                                      std::string{name.before}.append(words).append(name.after),
                                      name.form, quantity_of(family, name.field)));
        }
    }
    events.insert(
        events.end(),
        {event_of("OPEN_CALLS", "All opens, whatever their result", total, quantity::opens),
         event_of("OPEN_ERR", "Failed opens", total, quantity::open_errors),
         event_of("OPEN_FDS", "Descriptors opened, less those of them that were closed",
                  open_descriptors, quantity::opens),
         event_of("SEEK_CALLS", "All seeks, whatever their result", total, quantity::seeks),
         event_of("SEEK_ABS_STRIDE_SIZE", "Mean size of the offset given to seeks", mean_stride,
                  quantity::seek_stride),
         event_of("SEEK_USEC", "Wall-clock time in seeks", time, quantity::seek_ticks),
         event_of("SELECT_USEC", "Wall-clock time in select, poll and epoll_wait", time,
                  quantity::wait_ticks)});
    return events;
}

Word wants_of(const core::EventCode& event) {
    namespace want = io_hooks::want;
    const Family family = family_of(event);
    const bool of_transfers = family < Family::count;
    return want::counts | (event.kind == time ? want::times : 0) |
           (of_transfers && family >= Family::socket_read ? want::sockets : 0) |
           (of_transfers && event.config == quantity_of(family, Field::would_block)
                ? want::readiness
                : 0);
}

core::Sample sample_of(const core::EventCode& event, const io_hooks::Counters& counted) {
    const auto& totals = counted.totals;
    const auto beside = [&](Field field) { return totals[quantity_of(family_of(event), field)]; };
    core::Sample sample{totals[event.config], 0, 0, nullptr};
    switch (event.kind) {
        case time: sample.count = microseconds_in(sample.count); break;
        case mean_request: sample.count /= std::max<Word>(beside(Field::calls), 1); break;
        case mean_stride: sample.count /= std::max<Word>(totals[quantity::seeks], 1); break;
        case open_descriptors:
            sample.count -=
                std::min(sample.count, totals[quantity::open_errors] + totals[quantity::closes]);
            break;
        default: break;
    }
    if ((event.kind == bytes || event.kind == mean_request) && beside(Field::unseen) != 0)
        sample.missed = &unseen_bytes;
    if (static_cast<std::int64_t>(totals[quantity::lost_programs]) > 0)
        sample.missed = &lost_program;
    return sample;
}

}  // namespace tallis::sources::appio
