// Apart from generated_code.c, since a static program cannot use it.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "case.h"
#include "generated_code.h"

void* open_plugin(int version, const char** function) {
    char path[page];
    const int folder_length = (int)(basename(program_path) - program_path);
    snprintf(path, sizeof path, "%.*splugin_%d.so", folder_length, program_path, version);
    void* plugin = dlopen(path, RTLD_LAZY);
    CHECK(plugin != NULL);
    *function = dlsym(plugin, "plugin_function");
    return plugin;
}
