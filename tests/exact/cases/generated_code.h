// Functions written at run time.
#pragma once

#include <sys/mman.h>

enum {
    readable_code = PROT_READ | PROT_EXEC,
    writable_code = PROT_READ | PROT_WRITE | PROT_EXEC,
};

// Writes a function that returns `version`, and takes `version % 5` square roots.
void write_function(char* place, int version);

// Calls it often enough to make it hot, and checks that it is that version.
void check_function(const char* place, int version);

// Opens the plug-in of that version, 1 or 2, and finds its function, which follows the same rule.
void* open_plugin(int version, const char** function);
