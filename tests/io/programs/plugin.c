/* A library that writes. With -DWRAPPER it also wraps `write`, as I/O profilers do. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <unistd.h>

void write_eight(int sink) {
    if (write(sink, "12345678", 8) != 8) _exit(1);
}

#ifdef WRAPPER
ssize_t write(int descriptor, const void* data, size_t size) {
    static __typeof__(&write) real;
    if (real == NULL) real = dlsym(RTLD_NEXT, "write");
    return real(descriptor, data, size);
}
#endif
