// Keeps the runtime's calls to memcpy and its kin away from sanitizers and other wrappers.
#pragma once

namespace tallis::translator {

// A wrapper expects the program's thread data, and may itself be what is being translated. This
// points our module's imports, and the decoder's, at libc's own functions.
void bypass_wrappers();

}  // namespace tallis::translator
