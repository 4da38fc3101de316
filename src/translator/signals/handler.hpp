// The one handler that the kernel calls, for the program's signals and for ours.
#pragma once

#include <csignal>

namespace tallis::translator {

// Runs with every signal blocked. In a translated thread it only notes the signal and steers the
// thread into the runtime, which delivers it once the program's state is whole.
extern "C" [[gnu::visibility("hidden")]] void tallis_on_signal(int number, siginfo_t* info,
                                                               void* raw_context);

}  // namespace tallis::translator
