// Events that the user defines in a file.
#pragma once

namespace tallis::papi {

// Defines each event that it can, and prints the line and the cause of each that it cannot.
// Returns the code of the last such fault, or PAPI_OK.
int load_user_events(const char* path);

// For PAPI_library_init: the file chosen below, or else the one in PAPI_USER_EVENTS_FILE.
void load_first_user_events();
void choose_first_user_events(const char* path);

}  // namespace tallis::papi
