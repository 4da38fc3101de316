// Marks the public functions of Tallis's libraries, so that they run natively and uncounted.
//
//     extern "C" TALLIS_GATE int tallis_start(tallis_set* set) {
//         TALLIS_LIBRARY_CALL;
//         ...
//     }
//
// Every public function is a TALLIS_GATE. One that may use a Measurement also opens with
// TALLIS_LIBRARY_CALL. Gates may call each other. No exception may leave one.
#pragma once

#define TALLIS_GATE                                                                       \
    __attribute__((section("tallis_gates"), noinline, visibility("default"), aligned(32), \
                   patchable_function_entry(3)))

#if defined(__x86_64__)

// The linker defines these for each module that has gates.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,modernize-avoid-c-arrays)
extern "C" __attribute__((visibility("hidden"), weak)) const char __start_tallis_gates[];
extern "C" __attribute__((visibility("hidden"), weak)) const char __stop_tallis_gates[];
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,modernize-avoid-c-arrays)

// A library other than the one that holds the translator calls this from its constructor, by
// TALLIS_ADD_GATES.
extern "C" void tallis_private_add_gates(const char* begin, const char* end);

extern "C" __attribute__((visibility("default"))) void tallis_private_enter_library();
extern "C" __attribute__((visibility("default"))) void tallis_private_leave_library(
    void** return_slot);

namespace tallis::translator {

class LibraryCall {
public:
    explicit LibraryCall(void* frame) : return_slot_{static_cast<void**>(frame) + 1} {
        tallis_private_enter_library();
    }
    LibraryCall(const LibraryCall&) = delete;
    LibraryCall& operator=(const LibraryCall&) = delete;
    ~LibraryCall() { tallis_private_leave_library(return_slot_); }

private:
    void** return_slot_;
};

}  // namespace tallis::translator

#define TALLIS_LIBRARY_CALL                                       \
    const ::tallis::translator::LibraryCall tallis_library_call { \
        __builtin_frame_address(0)                                \
    }

#define TALLIS_ADD_GATES tallis_private_add_gates(__start_tallis_gates, __stop_tallis_gates)

#else
#define TALLIS_ADD_GATES static_cast<void>(0)
#define TALLIS_LIBRARY_CALL static_cast<void>(0)
#endif
