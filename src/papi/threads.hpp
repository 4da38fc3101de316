// The threads that PAPI_list_threads knows.
#pragma once

namespace tallis::papi {

// Whether the program has called PAPI_thread_init.
bool identifies_threads();
void register_this_thread();

}  // namespace tallis::papi
