/* Loads Tallis with dlopen, once `write` is bound, and then a library that writes. */
#include <dlfcn.h>
#include <fcntl.h>
#include <tallis/tallis.h>
#include <unistd.h>

#include "check.h"

#define TALLIS(name) ((__typeof__(&tallis_##name))dlsym(library, "tallis_" #name))

static ssize_t (*volatile kept_in_data)(int, const void*, size_t) = write;

int main(int count, char** words) {
    const int sink = open("/dev/null", O_WRONLY);
    CHECK(count == 3 && write(sink, "bound", 5) == 5);
    void* library = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
    tallis_set* set = TALLIS(create)();
    CHECK(TALLIS(add)(set, "WRITE_BYTES") == TALLIS_OK && TALLIS(start)(set) == TALLIS_OK);

    CHECK(write(sink, "a", 1) == 1 && kept_in_data(sink, "bc", 2) == 2);
    CHECK(((__typeof__(&write))dlsym(RTLD_DEFAULT, "write"))(sink, "defg", 4) == 4);
    ((void (*)(int))dlsym(dlopen(words[2], RTLD_NOW | RTLD_DEEPBIND), "write_eight"))(sink);

    int64_t bytes = 0;
    CHECK(TALLIS(read)(set, &bytes, 1) == TALLIS_OK);
    printf("%ld\n", (long)bytes);
    return 0;
}
