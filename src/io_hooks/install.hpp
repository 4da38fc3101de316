// Puts the hooks between the program and libc, without exporting any of libc's names.
//
// The address of each function is changed in libc's own symbol table. Whatever is bound from then
// on gets the hook: at start-up, lazily, by dlopen or by dlsym, in any link order, and behind any
// other wrapper. libc's calls to itself do not use that table, so nothing is counted twice.
#pragma once

#include <cstdio>

#include "io_hooks/module.hpp"

namespace tallis::io_hooks {

// These two may run before libc is relocated. False if the system refuses a write.
bool redirect_symbols(const Module& libc);
// execve itself is overwritten, since posix_spawn, system and popen reach it from inside libc.
// Returns its address, or 0.
Word redirect_execve();

// What must wait until libc is relocated. The first hooked call does it, if nobody has.
void finish_installing();

// Changes what a module has bound already. Returns how many slots that was, or -1.
long rebind(const Module& module);
// The same for the slots of its PLT alone, which is all that lazy binding writes.
long rebind_calls(const Module& module);
// The same for a wrapper, such as a sanitizer, which keeps what dlsym gave it in its own data.
long rebind_if_wrapper(const Module& module);

// Where libc finds them, which may be in the program.
struct StandardStreams {
    FILE** input = nullptr;
    FILE** output = nullptr;
};
extern StandardStreams standard_streams;

// The module that holds the hooks, if the program's dynamic linker did not load it.
struct Host {
    Word begin = 0;
    Word end = 0;
    Word unwind_table = 0;
};
extern Host host;

}  // namespace tallis::io_hooks
