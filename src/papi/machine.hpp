// The machine and the running program, in PAPI's structures. Each is worked out on first use.
#pragma once

#include <papi.h>

namespace tallis::papi {

PAPI_hw_info_t& hardware_info();
PAPI_exe_info_t& executable_info();
// Worked out again at each call.
PAPI_shlib_info_t& shared_library_info();

}  // namespace tallis::papi
