/* Runs code that is gone by the end: two libraries in turn, and code that it writes itself. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void Spin(long rounds);

#ifdef NAME
void NAME(long rounds) {
    for (volatile long round = 0; round < rounds; ++round) {
    }
}
#else
int main(int count, char** words) {
    const long rounds = atol(words[1]);
    for (int word = 2; word + 1 < count; word += 2) {
        void* library = dlopen(words[word], RTLD_NOW);
        ((Spin*)dlsym(library, words[word + 1]))(rounds);
        dlclose(library);
    }

    static const char spin[] = "\x48\xff\xcf\x75\xfb\xc3"; /* dec rdi; jnz back; ret */
    void* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, spin, sizeof spin);
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    char path[64];
    sprintf(path, "/tmp/perf-%d.map", getpid());
    fprintf(fopen(path, "w"), "%p 6 replaced\r\n%lx 6 JS:hot <loop>\n", code, (unsigned long)code);
    ((Spin*)code)(rounds);
    puts(path);
    return 0;
}
#endif
