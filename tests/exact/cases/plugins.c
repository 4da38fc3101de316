// Shared objects that come and go.
#include <dlfcn.h>

#include "case.h"
#include "generated_code.h"

CASE(another_library_takes_the_same_address) {
    const char* previous = NULL;
    int reuses = 0;
    for (int round = 0; round < 10; ++round) {
        const char* function = NULL;
        void* plugin = open_plugin(1 + round % 2, &function);
        check_function(function, 1 + round % 2);
        CHECK(dlclose(plugin) == 0);
        reuses += function == previous;
        previous = function;
    }
    CHECK(reuses > 0);
}
