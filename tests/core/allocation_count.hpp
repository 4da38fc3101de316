// Counts the calling thread's uses of operator new, in the library too.
#pragma once

#include <cstddef>

namespace tallis::test {

std::size_t allocation_count();

}  // namespace tallis::test
