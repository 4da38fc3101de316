#include "translator/platform/program_memory.hpp"

#include <cerrno>

#include "translator/platform/signal_mask.hpp"

// The kernel tries each page for us, through calls that every sandbox allows. Catching a fault of
// our own would not do: the program may have blocked it.
namespace tallis::translator {

bool is_readable(Address address, std::size_t size) {
    constexpr int no_such_operation = -1;  // refused only after the set has been read
    if (address + size < address) return false;
    for (Address page = align_down(address, page_size); page < address + size;
         page = page + page_size) {
        const Address last_word = page + (page_size - sizeof(SignalSet));
        if (kernel(SYS_rt_sigprocmask, no_such_operation, last_word, nullptr, sizeof(SignalSet)) ==
            -EFAULT) {
            return false;
        }
    }
    return true;
}

bool prepare_to_write(Address address, std::size_t size) {
    if (address + size < address) return false;
    for (Address byte = address; byte < address + size; byte = align_up(byte + 1, page_size)) {
        if (kernel(SYS_rt_sigpending, byte, 1) == -EFAULT) return false;
    }
    return true;
}

std::optional<std::string_view> string_in_program(Address address, std::size_t limit) {
    for (Address part = address; part - address <= limit && is_readable(part, 1);) {
        const std::size_t available = align_up(part + 1, page_size) - part;
        const std::size_t length = strnlen(pointer_to<char>(part), available);
        part = part + length;
        if (length < available) return std::string_view{pointer_to<char>(address), part - address};
    }
    return std::nullopt;
}

}  // namespace tallis::translator
