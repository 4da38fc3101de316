#include "generated_code.h"

#include <string.h>

#include "case.h"

void write_function(char* place, int version) {
    for (int root = 0; root < version % 5; ++root) place = mempcpy(place, "\xf2\x0f\x51\xc0", 4);
    *place++ = '\xb8';  // mov eax, version
    place = mempcpy(place, &version, 4);
    *place = '\xc3';
}

void check_function(const char* place, int version) {
    for (int round = 0; round < 300; ++round) CHECK(((int (*)(void))place)() == version);
    witnessed(300 * (version % 5));
}
