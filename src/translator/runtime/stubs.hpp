// The assembly in stubs.S, and the C++ that it calls.
#pragma once

#include <csignal>
#include <cstdint>

#include "translator/platform/address.hpp"
#include "translator/platform/kernel.hpp"
#include "translator/platform/signal_mask.hpp"

namespace tallis::translator {

struct Thread;
struct SignalFrame;

// What tallis_program_call returns for a system call that must be made again.
inline constexpr long call_abandoned = -513;

// NOLINTBEGIN(modernize-avoid-c-arrays): labels within the stubs
extern "C" {
#pragma GCC visibility push(hidden)

// Runs translated code from Slots::entry. Returns when that goes to tallis_leave_cache, or at once
// if attention is needed. Until the jump, a signal handler may send it to tallis_return_to_runtime.
void tallis_enter_cache();
extern const char tallis_entering[], tallis_entered[], tallis_leave_cache[];
[[noreturn]] void tallis_return_to_runtime();

// Both give the processor to native code, and return if that leaves by one of the two stubs above.
void tallis_resume_natively(const SignalFrame* frame, Address fs, Address gs);
void tallis_call_natively(const SignalFrame* frame, Address fs, void (*function)(Thread&), Thread&);

// A system call for the program, which is abandoned if a signal comes before it takes effect.
long tallis_program_call(const SystemCall& call);
extern const char tallis_calling[], tallis_called[], tallis_abandon_call[];

// The child runs `start(child)` on the stack that the call gives it.
long tallis_clone(const SystemCall& call, void (*start)(void*), void* child);
extern const char tallis_cloned[];
[[noreturn]] void tallis_switch_stack(Address stack, void (*start)(Thread&), Thread& thread);

// Zeroes the word, after which the thread's memory may be reused, and ends the thread.
[[noreturn]] void tallis_exit_thread(std::uint64_t status, void* word);

// Starts a handler as the kernel would. `stack` becomes the alternate stack, unless it is null.
[[noreturn]] void tallis_enter_handler(SignalFrame* frame, Address handler, SignalSet mask,
                                       const stack_t* stack);
extern const char tallis_signal_return[];

// Turns alignment checks off, which the kernel leaves on, and goes to tallis_on_signal.
extern const char tallis_signal_entry[];

// Around a gate. One that was called natively may return to tallis_library_return. From
// tallis_resuming to tallis_resumed, a signal handler may divert the thread to
// tallis_resume_slowly.
extern const char tallis_call_library[], tallis_library_return[];
extern const char tallis_resuming[], tallis_resumed[], tallis_resume_slowly[];
void tallis_on_library_call(Thread& thread, Address gate);
bool tallis_on_library_return(Thread& thread);

// Where libc's patched system calls lead.
extern const char tallis_native_call[];
long tallis_on_native_call(const SystemCall& call);

#pragma GCC visibility pop
}
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace tallis::translator
