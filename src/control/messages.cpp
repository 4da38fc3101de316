// A message is a fixed sequence of fields: text, or numbers in decimal, each ended by a NUL. So one
// that was cut short is never taken for another.
#include "control/messages.hpp"

#include <array>
#include <charconv>

namespace tallis::control {
namespace {

// Its number changes whenever the fields do.
constexpr std::string_view greeting = "tallis-control 1";

[[noreturn]] void raise_malformed() {
    core::Refusal{Status::invalid, "the message is not in this Tallis's control protocol",
                  "use the same version of Tallis for the job and for its controller"}
        .raise();
}

class Writer {
public:
    Writer() { text(greeting); }

    void text(std::string_view field) { bytes.append(field).push_back('\0'); }
    template <typename Number>
    void number(Number field, Number /*least*/, Number /*most*/) {
        std::array<char, 32> digits{};
        text({digits.data(), std::to_chars(digits.begin(), digits.end(), field).ptr});
    }

    std::string bytes;
};

// Once it has run out, it leaves each field as it is.
class Reader {
public:
    Reader(std::string_view bytes, std::size_t longest, bool makes_printable)
        : rest_{bytes}, makes_printable_{makes_printable} {
        if (bytes.size() > longest || !greeting.starts_with(bytes.substr(0, bytes.find('\0'))))
            raise_malformed();
        if (next().value_or(greeting) != greeting) raise_malformed();
    }

    void text(std::string& field) {
        if (const auto found = next()) field = makes_printable_ ? core::printable(*found) : *found;
    }
    template <typename Number>
    void number(Number& field, Number least, Number most) {
        const std::optional<std::string_view> found = next();
        if (!found) return;
        const auto [end, error] = std::from_chars(found->begin(), found->end(), field);
        const bool in_range = field >= least && field <= most;
        if (error != std::errc{} || end != found->end() || !in_range) raise_malformed();
    }

    [[nodiscard]] bool is_whole() const {
        if (!has_run_out_ && !rest_.empty()) raise_malformed();
        return !has_run_out_;
    }

private:
    std::optional<std::string_view> next() {
        const std::size_t end = rest_.find('\0');
        has_run_out_ = end == std::string_view::npos;
        if (has_run_out_) return std::nullopt;
        const std::string_view field = rest_.substr(0, end);
        rest_.remove_prefix(end + 1);
        return field;
    }

    std::string_view rest_;
    bool makes_printable_;
    bool has_run_out_ = false;
};

// Each `pass` takes fields to a Writer or from a Reader, so their order is written once.

// A flag, or an enumerator.
template <typename Stream, typename Choice>
void pass_choice(Stream& stream, Choice& choice, Choice last) {
    auto number = static_cast<int>(choice);
    stream.number(number, 0, static_cast<int>(last));
    choice = static_cast<Choice>(number);
}

template <typename Stream>
void pass(Stream& stream, Request& request) {
    pass_choice(stream, request.action, Action::destroy);
    pass_choice(stream, request.model, true);
    stream.text(request.events);
}

template <typename Stream>
void pass(Stream& stream, core::Result& result) {
    Reading& reading = result.reading;
    stream.text(reading.name);
    stream.number(reading.value, INT64_MIN, INT64_MAX);
    stream.text(reading.unit);
    pass_choice(stream, reading.origin, Origin::modelled);
    stream.number(reading.coverage, 0.0, 1.0);
    pass_choice(stream, reading.perturbed, true);
    pass_choice(stream, reading.incomplete, true);
    stream.text(reading.missed);
    stream.number(result.running_ns, {}, UINT64_MAX);

    core::Refusal refusal = result.refusal.value_or(core::Refusal{Status::ok});
    pass_choice(stream, refusal.status, Status::no_job);
    stream.text(refusal.cause);
    stream.text(refusal.fix);
    if (refusal.status != Status::ok) result.refusal = std::move(refusal);
}

template <typename Stream>
void pass(Stream& stream, Reply& reply) {
    pass_choice(stream, reply.status, Status::no_job);
    stream.text(reply.error);
    stream.text(reply.subject);
    pass_choice(stream, reply.counting, true);
    pass_choice(stream, reply.method, Method::exact);
    std::int64_t elapsed = reply.elapsed.count();
    stream.number(elapsed, {}, INT64_MAX);
    reply.elapsed = std::chrono::nanoseconds{elapsed};
    std::size_t events = reply.results.size();
    stream.number(events, {}, core::most_events);
    reply.results.resize(events);
    for (core::Result& result : reply.results) pass(stream, result);
}

template <typename Message>
std::string written(Message message) {
    Writer writer;
    pass(writer, message);
    return std::move(writer.bytes);
}

template <typename Message>
std::optional<Message> read_with(Reader reader) {
    Message message;
    pass(reader, message);
    return reader.is_whole() ? std::optional{std::move(message)} : std::nullopt;
}

}  // namespace

std::string encode(const Request& request) {
    return written(request);
}

std::string encode(const Reply& reply) {
    return written(reply);
}

std::optional<Request> decode_request(std::string_view bytes) {
    return read_with<Request>({bytes, longest_request, false});
}

std::optional<Reply> decode_reply(std::string_view bytes) {
    return read_with<Reply>({bytes, longest_reply, true});
}

}  // namespace tallis::control
