// One call that a stub has caught, and the way on to libc.
#pragma once

#include <array>

#include "io_hooks/functions.hpp"
#include "io_hooks/platform.hpp"

namespace tallis::io_hooks {
struct Call;
}

#pragma GCC visibility push(hidden)
extern "C" {
// A stub for each of `functions`, and what each stands in for.
void tallis_io_stubs();
extern std::array<std::uint64_t, TALLIS_IO_STUBS> tallis_io_originals;
extern std::uint64_t tallis_io_errno_offset;  // from the thread pointer

// The stubs call the first. The second calls the original with the same registers, and that many
// words of the caller's stack. Vector registers pass through, since no hook is compiled to use
// them.
long tallis_io_on_call(tallis::io_hooks::Call& call);
long tallis_io_forward(const tallis::io_hooks::Call& call, std::size_t stack_words);
// For an original that never returns: it runs on the caller's own stack, with our frames gone.
[[noreturn]] void tallis_io_hand_over(const tallis::io_hooks::Call& call);

// Stands in for libc's execve once that is overwritten.
void tallis_io_execve();
}
#pragma GCC visibility pop

namespace tallis::io_hooks {

#if defined(__x86_64__)
inline constexpr std::size_t argument_registers = 6;
#else
inline constexpr std::size_t argument_registers = 8;
#endif

// Laid out by stubs.S.
struct Call {
    std::array<Word, 8> arguments;
    Word vector_arguments;  // %al, which variadic functions test
    Word index;
    const Word* stack;

    [[nodiscard]] const Function& function() const { return functions[index]; }
    [[nodiscard]] Word argument(int position) const {
        return arguments[static_cast<std::size_t>(position)];
    }
    [[nodiscard]] int integer(int position) const { return static_cast<int>(argument(position)); }
    template <typename Type>
    [[nodiscard]] Type* pointer(int position) const {
        return pointer_at<Type>(argument(position));
    }

    [[nodiscard]] long forward(std::size_t stack_words = 0) const {
        return tallis_io_forward(*this, stack_words);
    }
    // For the printf and scanf families, whose format bounds what the stack holds.
    template <typename Letter>
    [[nodiscard]] long forward_formatted() const {
        const int position = function().detail;
        const Letter* format = position != none ? pointer<const Letter>(position) : nullptr;
        if (format == nullptr) return forward();
        const std::size_t spare = argument_registers - static_cast<std::size_t>(position) - 1;
        std::size_t values = 0;
        std::size_t long_doubles = 0;
        for (bool in_conversion = false; *format != 0; ++format) {
            const Letter letter = *format;
            if (!in_conversion) {
                in_conversion = letter == '%';
            } else if (letter == '*') {
                ++values;
            } else if (letter == 'L' || letter == 'q' || letter == 'Q' ||
                       (letter == 'l' && format[1] == 'l' && is_real(format[2]))) {
                ++long_doubles;
            } else if (letter == '%') {
                in_conversion = false;
            } else if (letter >= 'A' && !is_modifier(letter)) {
                ++values;
                in_conversion = false;
            }
        }
        return forward((values > spare ? values - spare : 0) + 3 * long_doubles);
    }

private:
    static bool is_real(wchar_t letter) {
        const auto lower = static_cast<unsigned>(letter) | 0x20U;
        return lower == 'a' || (lower >= 'e' && lower <= 'g');
    }
    static bool is_modifier(wchar_t letter) {
        return letter == 'h' || letter == 'l' || letter == 'j' || letter == 'z' || letter == 't' ||
               letter == 'I' || letter == 'w';
    }
};
static_assert(sizeof(Call) == 88);

inline Word stub_of(std::size_t index) {
    return word_of(&tallis_io_stubs) + index * TALLIS_IO_STUB_SIZE;
}

inline int program_errno() {
    return *pointer_at<int>(thread_pointer() + tallis_io_errno_offset);
}

// Each of these forwards a call of some actions, and counts it.
long on_descriptor_call(const Call& call);
long on_stream_call(const Call& call);
long on_exec(Call& call);

}  // namespace tallis::io_hooks
