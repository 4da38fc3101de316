// Takes the steps that its arguments name, to show which translations came from an earlier process.
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { page_size = 4096, nobody = 65534 };

// Only the marked function holds the marker as it is.
static volatile uint64_t inverted_marker = ~UINT64_C(0x5eed0fca11ab1e55);
static volatile int marked_calls;

__attribute__((noinline)) static void marked(void) {
    __asm__ volatile("movabs $0x5eed0fca11ab1e55, %%rax" ::: "rax");
    ++marked_calls;
}

static int markers_in(char* begin, const char* end) {
    const uint64_t marker = ~inverted_marker;
    int found = 0;
    unsigned char resident = 0;
    for (char* page = begin; page + page_size < end; page += page_size) {
        if (mincore(page, page_size, &resident) != 0 || (resident & 1) == 0) continue;
        found += memmem(page, page_size + sizeof marker - 1, &marker, sizeof marker) != NULL;
    }
    return found;
}

// The code cache is the only memory that is both writable and executable.
static int markers_in_cache(void) {
    FILE* maps = fopen("/proc/self/maps", "r");
    int found = 0;
    for (char line[page_size]; fgets(line, sizeof line, maps) != NULL;) {
        char* rest = line;
        const uintptr_t begin = strtoull(rest, &rest, 16);
        const uintptr_t end = strtoull(rest + 1, &rest, 16);
        if (strncmp(rest, " rwx", 4) == 0) found += markers_in((char*)begin, (char*)end);
    }
    fclose(maps);
    return found;
}

static int call_plugin(const char* path) {
    void* plugin = dlopen(path, RTLD_NOW);
    return plugin == NULL ? -1 : ((int (*)(void))dlsym(plugin, "plugin_function"))();
}

static void call_marked(void) {
    void (*volatile function)(void) = marked;
    function();
}

// Makes the marked function return at once. False if the kernel does not allow it.
static int patch_marked(const char* call) {
    const char* path = "/proc/self/mem";
    const struct open_how how = {.flags = O_RDWR};
    const long memory = strcmp(call, "creat") == 0
                            ? syscall(SYS_creat, path, 0)
                            : syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    return pwrite((int)memory, "\xc3", 1, (off_t)marked) == 1;
}

// Wherever the start of the job's ledger names the ledger itself, it then names `other`.
static void rename_ledger(int other) {
    FILE* maps = fopen("/proc/self/maps", "r");
    for (char line[page_size]; fgets(line, sizeof line, maps) != NULL;) {
        if (strstr(line, "/SYSV") == NULL) continue;
        int* words = (int*)strtoull(line, NULL, 16);
        const long ledger = strtol(strchr(strchr(line, ':'), ' '), NULL, 10);
        for (int index = 0; index < 64; ++index)
            if (words[index] == ledger) words[index] = other;
    }
    fclose(maps);
}

int main(int count, char** steps) {
    setbuf(stdout, NULL);
    for (int index = 1; index < count; ++index) {
        const char* step = steps[index];
        if (strcmp(step, "mark") == 0) call_marked();
        if (strcmp(step, "markers") == 0) printf("%d\n", markers_in_cache());
        if (strcmp(step, "address") == 0) printf("%p %p\n", (void*)marked, (void*)printf);
        if (strcmp(step, "plugin") == 0) printf("%d\n", call_plugin(steps[++index]));
        if (strcmp(step, "shell") == 0 && system(steps[++index]) != 0) return 1;
        if (strcmp(step, "exec") == 0) return execv(steps[index + 1], &steps[index + 1]);
        if (strcmp(step, "calls") == 0) printf("%d\n", marked_calls);
        if (strcmp(step, "patch") == 0 && !patch_marked(steps[++index])) puts("refused");
        if (strcmp(step, "nobody") == 0 && setuid(nobody) != 0) return 1;
        if (strcmp(step, "rename") == 0) rename_ledger((int)strtol(steps[++index], NULL, 10));
        if (strcmp(step, "die") == 0) raise(SIGKILL);
        if (strcmp(step, "quit") == 0) _exit(0);
    }
    return 0;
}
