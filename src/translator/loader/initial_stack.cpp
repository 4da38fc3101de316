#include "translator/loader/initial_stack.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "translator/loader/handover.hpp"
#include "translator/platform/kernel.hpp"

namespace tallis::translator {
namespace {

constexpr std::size_t random_bytes = 16;

std::span<char*> until_null(char** first) {
    std::size_t count = 0;
    while (first[count] != nullptr) ++count;
    return {first, count};
}

Address end_of(const char* text) {
    return address_of(text) + std::strlen(text) + 1;
}

}  // namespace

InitialStack::InitialStack(char** arguments)
    : arguments_{until_null(arguments)},
      environment_{until_null(arguments + arguments_.size() + 1)} {
    auto* first =
        pointer_to<Elf64_auxv_t>(address_of(environment_.data() + environment_.size() + 1));
    std::size_t count = 1;
    while (first[count - 1].a_type != AT_NULL) ++count;
    auxiliary_ = {first, count};
}

AddressRange InitialStack::argument_text() const {
    if (arguments_.empty()) return {stack_pointer(), stack_pointer()};
    return {address_of(arguments_.front()), end_of(arguments_.back())};
}

AddressRange InitialStack::environment_text() const {
    if (environment_.empty()) return {argument_text().end, argument_text().end};
    return {address_of(environment_.front()), end_of(environment_.back())};
}

void InitialStack::drop_entries(std::size_t count) {
    char** end = environment_.data() + environment_.size() - count;
    std::memmove(end, end + count, sizeof(char*) + auxiliary_.size_bytes());
    *this = InitialStack{arguments_.data()};
}

void InitialStack::drop_handover() {
    drop_entries(handover_entries);
    for (char* entry : environment_) {
        const auto first_letter = static_cast<char>(entry[0] ^ disguise_bit);
        if (entry[0] != '\0' && steers_libc(first_letter, entry + 1)) entry[0] = first_letter;
    }
}

std::uint64_t InitialStack::get(std::uint64_t type) const {
    const auto found = std::ranges::find(auxiliary_, type, &Elf64_auxv_t::a_type);
    return found == auxiliary_.end() ? 0 : found->a_un.a_val;
}

void InitialStack::set(std::uint64_t type, std::uint64_t value) const {
    const auto found = std::ranges::find(auxiliary_, type, &Elf64_auxv_t::a_type);
    if (found != auxiliary_.end()) found->a_un.a_val = value;
}

void InitialStack::hide(std::uint64_t type) const {
    const auto found = std::ranges::find(auxiliary_, type, &Elf64_auxv_t::a_type);
    if (found != auxiliary_.end()) *found = {AT_IGNORE, {0}};
}

bool InitialStack::move_to(Address address) {
    // The kernel allows 6 MiB of pointers and text in all, so this much holds either.
    constexpr std::uint64_t room = std::uint64_t{8} << 20U;
    // The part below is a mapping of its own, which grows up to the stack limit as usual.
    const auto map = [](Address begin, std::uint64_t size, int flags) {
        return !failed(kernel(SYS_mmap, begin, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | flags, -1, 0));
    };
    if (!map(address - page_size, 2 * page_size, MAP_GROWSDOWN) ||
        !map(address + page_size, 2 * room, MAP_NORESERVE)) {
        return false;
    }

    Address next = address + room;
    const auto place = [&](const void* bytes, std::size_t size) {
        std::memcpy(pointer_to(next), bytes, size);
        return pointer_to<char>(std::exchange(next, next + size));
    };
    const auto place_text = [&](const char* text) { return place(text, std::strlen(text) + 1); };
    set(AT_RANDOM, to_word(place(pointer_to(Address{get(AT_RANDOM)}), random_bytes)));
    for (const std::uint64_t type : {std::uint64_t{AT_PLATFORM}, std::uint64_t{AT_EXECFN}}) {
        if (get(type) != 0) set(type, to_word(place_text(pointer_to<char>(Address{get(type)}))));
    }
    next = align_up(next, page_size);
    for (char*& argument : arguments_) argument = place_text(argument);
    for (char*& entry : environment_) entry = place_text(entry);

    std::memcpy(pointer_to(address), pointer_to(stack_pointer()),
                address_of(auxiliary_.data() + auxiliary_.size()) - stack_pointer());
    *this = InitialStack{pointer_to<char*>(address + 8)};
    return true;
}

}  // namespace tallis::translator
