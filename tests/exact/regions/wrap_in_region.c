// Preloaded, it makes a region of a whole unchanged program, from its constructors to its exit.
//
// REGION_EVENTS and REGION_SCOPE say what to count, and REGION_REPORT names the file for the
// `value,,event` lines. With REGION_ORACLE=1 it shows the oracle the same region instead.
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <tallis/tallis.h>
#include <unistd.h>

#include "../oracle/markers.h"

typedef tallis_status Switch(tallis_set* set);

__attribute__((visibility("hidden"))) Switch begin_marker, end_marker;
#define MARKER(name, text) \
    __asm__(".pushsection .text;" #name ": int3; .ascii \"" text "\"; .popsection")
MARKER(begin_marker, ORACLE_BEGIN_MARKER);
MARKER(end_marker, ORACLE_END_MARKER);

static tallis_set* set;
static Switch* volatile start = tallis_start;
static Switch* volatile stop = tallis_stop;
static const char* report;
static pid_t owner;

static void require(tallis_status status) {
    if (status == TALLIS_OK) return;
    fprintf(stderr, "wrap_in_region: %s\n", tallis_error(set));
    _exit(125);
}

// Preparing a set patches libc for native code. The oracle must step the code as it is on disk.
static int drop_patches(struct dl_phdr_info* module, size_t size, void* unused) {
    for (int index = 0; index < module->dlpi_phnum; ++index) {
        const Elf64_Phdr* segment = &module->dlpi_phdr[index];
        if (segment->p_type == PT_LOAD && segment->p_flags == (PF_R | PF_X)) {
            madvise((void*)(module->dlpi_addr + segment->p_vaddr), segment->p_memsz, MADV_DONTNEED);
        }
    }
    return 0;
}

// The set is built under the oracle too, so that the program finds the same heap.
__attribute__((constructor)) static void begin_region(void) {
    unsetenv("LD_PRELOAD");
    report = getenv("REGION_REPORT");
    owner = getpid();
    set = tallis_create();
    require(tallis_set_method(set, TALLIS_METHOD_EXACT));
    require(tallis_set_scope(set, (tallis_scope)atoi(getenv("REGION_SCOPE"))));
    require(tallis_add(set, getenv("REGION_EVENTS")));
    require(tallis_prepare(set));
    if (atoi(getenv("REGION_ORACLE"))) {
        dl_iterate_phdr(drop_patches, NULL);
        start = begin_marker;
        stop = end_marker;
    }
    require(start(set));
}

__attribute__((destructor)) static void end_region(void) {
    if (getpid() != owner) return;
    const tallis_status status = stop(set);
    if (stop == end_marker) return;
    if (status != TALLIS_INCOMPLETE) require(status);
    const tallis_snapshot* snapshot = tallis_take_snapshot(set);
    FILE* file = fopen(report, "w");
    for (size_t index = 0; index < snapshot->count; ++index) {
        const tallis_reading* reading = &snapshot->readings[index];
        if (reading->missed) {
            fprintf(file, "<not counted>,,%s\n", reading->name);
            fprintf(stderr, "wrap_in_region: %s\n", reading->missed);
        } else {
            fprintf(file, "%ld,,%s\n", reading->value, reading->name);
        }
    }
    fclose(file);
}
