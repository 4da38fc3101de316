// What libsde needs of libtallis beyond <tallis/export.h>.
#pragma once

#include <tallis/export.h>

// tallis_export_add, with the address that overflow handlers are given.
extern "C" [[gnu::visibility("default")]] void tallis_private_export_add(tallis_export* event,
                                                                         int64_t amount,
                                                                         void* address);
