/* The marker functions of LIKWID's main header, over Tallis's regions. Nothing else of it is here.
 */
#ifndef TALLIS_LIKWID_H
#define TALLIS_LIKWID_H

#include <tallis/tallis.h>

#include "likwid-marker.h"

#define TALLIS_MARKER static __inline__ __attribute__((always_inline, unused))

TALLIS_MARKER void likwid_markerInit(void) {}
TALLIS_MARKER void likwid_markerThreadInit(void) {}
TALLIS_MARKER void likwid_markerNextGroup(void) {}
TALLIS_MARKER void likwid_markerClose(void) {}

TALLIS_MARKER int likwid_markerRegisterRegion(const char* tag) {
    return tag != NULL ? 0 : -1;
}

TALLIS_MARKER int likwid_markerStartRegion(const char* tag) {
    tallis_region_begin(tag);
    return 0;
}

TALLIS_MARKER int likwid_markerStopRegion(const char* tag) {
    return tallis_region_end(tag) == TALLIS_OK ? 0 : -1;
}

TALLIS_MARKER int likwid_markerResetRegion(const char* tag) {
    return tallis_region_reset(tag) == TALLIS_OK ? 0 : -1;
}

/* `size` gives the room in `values`, and takes the number stored. What is not counted is a NaN. */
TALLIS_MARKER void likwid_markerGetRegion(const char* tag, int* size, double* values,
                                          double* seconds, int* calls) {
    int64_t counts[128];
    const size_t room = sizeof counts / sizeof counts[0];
    const tallis_region_totals totals = tallis_region_read(tag, counts, room);
    size_t event = 0;
    int stored = 0;
#ifdef __cplusplus
#define TALLIS_AS(type, value) static_cast<type>(value)
#else
#define TALLIS_AS(type, value) ((type)(value))
#endif
#define TALLIS_NUMBER(count) ((count) < 0 ? __builtin_nan("") : TALLIS_AS(double, count))
    if (size != NULL) {
        for (; values != NULL && stored < *size && event < totals.events && event < room; ++event)
            values[stored++] = TALLIS_NUMBER(counts[event]);
        *size = stored;
    }
    if (seconds != NULL) *seconds = TALLIS_NUMBER(totals.duration_ns) / 1e9;
    if (calls != NULL) *calls = TALLIS_AS(int, totals.calls);
#undef TALLIS_NUMBER
#undef TALLIS_AS
}

#undef TALLIS_MARKER

#endif
