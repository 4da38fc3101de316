/* Where the assembly stubs find each member of Slots. slots.hpp checks these. */
#pragma once

#define SLOT_SELF 0
#define SLOT_EXIT 56
#define SLOT_ATTENTION 64
#define SLOT_RESUME 88
#define SLOT_ENTRY 96
#define SLOT_OWN_STACK 104
#define SLOT_OWN_FS 112
#define SLOT_RETURN_ADDRESS 120
#define SLOT_SAVED_PARTS 128
#define SLOT_REGISTERS 1152
#define SLOT_FLAGS 1280
#define SLOT_FS 1296
#define SLOT_VECTOR_STATE 1344

#define ATTENTION_SIGNAL 1
#define EXIT_LIBRARY_RETURNED 0x10000000
