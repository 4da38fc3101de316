// The arguments, environment and auxiliary vector that a program starts with.
#pragma once

#include <elf.h>

#include <cstdint>
#include <span>

#include "translator/platform/address.hpp"

namespace tallis::translator {

// The kernel built it for the launcher, from the program's own arguments. It is edited in place.
class InitialStack {
public:
    explicit InitialStack(char** arguments);

    [[nodiscard]] Address stack_pointer() const { return address_of(arguments_.data()) - 8; }
    [[nodiscard]] std::span<char*> environment() const { return environment_; }
    [[nodiscard]] std::span<Elf64_auxv_t> auxiliary() const { return auxiliary_; }
    [[nodiscard]] AddressRange argument_text() const;
    [[nodiscard]] AddressRange environment_text() const;

    // Takes out our entries, and restores the program's that were disguised.
    void drop_handover();
    // Takes out the last entries of the environment. The stack pointer stays as it is.
    void drop_entries(std::size_t count);

    [[nodiscard]] std::uint64_t get(std::uint64_t type) const;
    void set(std::uint64_t type, std::uint64_t value) const;
    void hide(std::uint64_t type) const;

    // Copies it all to a new stack at `address`, laid out so that the environment moves nothing
    // else. False if that memory cannot be had.
    bool move_to(Address address);

private:
    std::span<char*> arguments_;
    std::span<char*> environment_;
    std::span<Elf64_auxv_t> auxiliary_;  // with its closing entry
};

}  // namespace tallis::translator
