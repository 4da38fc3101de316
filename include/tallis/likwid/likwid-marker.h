/* LIKWID's marker macros, over Tallis's regions. As in LIKWID, they need LIKWID_PERFMON. */
#ifndef TALLIS_LIKWID_MARKER_H
#define TALLIS_LIKWID_MARKER_H

/* Tallis needs no setting up, and all its events count at once. */
#define LIKWID_MARKER_INIT
#define LIKWID_MARKER_THREADINIT
#define LIKWID_MARKER_SWITCH
#define LIKWID_MARKER_CLOSE

#ifdef LIKWID_PERFMON
#include "likwid.h"
#define LIKWID_MARKER_REGISTER(tag) likwid_markerRegisterRegion(tag)
#define LIKWID_MARKER_START(tag) likwid_markerStartRegion(tag)
#define LIKWID_MARKER_STOP(tag) likwid_markerStopRegion(tag)
#define LIKWID_MARKER_RESET(tag) likwid_markerResetRegion(tag)
#define LIKWID_MARKER_GET(tag, size, values, seconds, calls) \
    likwid_markerGetRegion(tag, size, values, seconds, calls)
#else
#define LIKWID_MARKER_REGISTER(tag)
#define LIKWID_MARKER_START(tag)
#define LIKWID_MARKER_STOP(tag)
#define LIKWID_MARKER_RESET(tag)
#define LIKWID_MARKER_GET(tag, size, values, seconds, calls)
#endif

#endif
