/* The sizes that stubs.S and the C++ code agree on. */
#pragma once

#define TALLIS_IO_STUBS 256
#define TALLIS_IO_STUB_SIZE 32
