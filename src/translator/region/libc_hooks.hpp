// Lets us see the calls that change code or signal actions, in threads that run natively.
#pragma once

#include "translator/platform/address.hpp"

namespace tallis::translator {

// Redirects those `syscall` instructions in libc and the dynamic linker, for good. Translated code
// still sees the originals. False if some were not found, or could not be patched.
bool install_libc_hooks();

// Whether native code at `pc` is on its way into a hook.
bool is_hook_stub(Address pc);

}  // namespace tallis::translator
