// libdw and libelf, loaded on first need, so that commands that name no code start without them.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>

namespace tallis::symbols {

#define TALLIS_ELFUTILS_FUNCTIONS(EACH) \
    EACH(dwarf_attr)                    \
    EACH(dwarf_attr_integrate)          \
    EACH(dwarf_begin_elf)               \
    EACH(dwarf_child)                   \
    EACH(dwarf_end)                     \
    EACH(dwarf_filesrc)                 \
    EACH(dwarf_formstring)              \
    EACH(dwarf_formudata)               \
    EACH(dwarf_get_units)               \
    EACH(dwarf_getsrc_die)              \
    EACH(dwarf_getsrcfiles)             \
    EACH(dwarf_lineno)                  \
    EACH(dwarf_linesrc)                 \
    EACH(dwarf_next_cfi)                \
    EACH(dwarf_ranges)                  \
    EACH(dwarf_siblingof)               \
    EACH(dwarf_tag)                     \
    EACH(dwelf_elf_gnu_build_id)        \
    EACH(dwelf_elf_gnu_debuglink)       \
    EACH(elf_begin)                     \
    EACH(elf_cntl)                      \
    EACH(elf_end)                       \
    EACH(elf_getdata)                   \
    EACH(elf_getshdrstrndx)             \
    EACH(elf_memory)                    \
    EACH(elf_nextscn)                   \
    EACH(elf_rawfile)                   \
    EACH(elf_strptr)                    \
    EACH(elf_version)                   \
    EACH(gelf_getehdr)                  \
    EACH(gelf_getphdr)                  \
    EACH(gelf_getrela)                  \
    EACH(gelf_getshdr)                  \
    EACH(gelf_getsym)

struct Elfutils {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define TALLIS_DECLARE(function) decltype(&::function) function = nullptr;
    TALLIS_ELFUTILS_FUNCTIONS(TALLIS_DECLARE)
#undef TALLIS_DECLARE
};

bool has_elfutils();
// Only if it has.
const Elfutils& elfutils();

}  // namespace tallis::symbols
