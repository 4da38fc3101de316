/* Reduces readings over the ranks of a communicator. docs/mpi.md has the details.
 *
 * It is all in this header, so it works with whichever MPI the program uses, and the library links
 * none. Its code is the program's own: call it after the stop, or exact events count it. */
#ifndef TALLIS_MPI_H
#define TALLIS_MPI_H

#include <mpi.h>
#include <tallis/tallis.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One event over all ranks. If any rank's count is incomplete, the numbers are -1. */
typedef struct tallis_spread {
    int64_t sum;
    int64_t minimum;
    int64_t maximum;
    double mean;
    double imbalance; /* maximum / mean - 1 */
    double coverage;  /* the least of any rank */
    int lowest_rank;  /* the first that has the minimum */
    int highest_rank;
    int incomplete_rank;  /* the first whose count is incomplete, or -1 */
    tallis_origin origin; /* the least certain of any rank */
    int perturbed;        /* on any rank */
    int overflowed;       /* the sum does not fit, and is -1 */
} tallis_spread;

/* NOLINTBEGIN: C, which C++ compilers read too */
#ifdef __cplusplus
#define TALLIS_MPI_CAST(Type, value) static_cast<Type>(value)
#else
#define TALLIS_MPI_CAST(Type, value) ((Type)(value))
#endif

/* MPI passes the lower ranks' part first. */
static inline void tallis_private_mpi_join(void* lower, void* higher, int* count,
                                           MPI_Datatype* type) {
    const tallis_spread* from = TALLIS_MPI_CAST(const tallis_spread*, lower);
    tallis_spread* to = TALLIS_MPI_CAST(tallis_spread*, higher);
    (void)type;
    for (int left = *count; left > 0; --left, ++from, ++to) {
        to->overflowed |= from->overflowed | __builtin_add_overflow(to->sum, from->sum, &to->sum);
        to->mean += from->mean;
        if (from->minimum <= to->minimum) {
            to->minimum = from->minimum;
            to->lowest_rank = from->lowest_rank;
        }
        if (from->maximum >= to->maximum) {
            to->maximum = from->maximum;
            to->highest_rank = from->highest_rank;
        }
        if (from->incomplete_rank >= 0) to->incomplete_rank = from->incomplete_rank;
        if (from->coverage < to->coverage) to->coverage = from->coverage;
        if (from->origin > to->origin) to->origin = from->origin;
        to->perturbed |= from->perturbed;
    }
}

/* Of the events' names and of how they were counted, which must not differ between ranks. */
static inline uint64_t tallis_private_mpi_fingerprint(const tallis_snapshot* snapshot) {
    const uint64_t prime = 1099511628211U;
    uint64_t hash = snapshot->count;
    for (size_t index = 0; index < snapshot->count; ++index) {
        const tallis_reading* reading = &snapshot->readings[index];
        const tallis_origin origin =
            reading->origin == TALLIS_ORIGIN_SCALED ? TALLIS_ORIGIN_MEASURED : reading->origin;
        for (const char* letter = reading->name; *letter != '\0'; ++letter)
            hash = (hash ^ TALLIS_MPI_CAST(unsigned char, *letter)) * prime;
        hash = (hash ^ (256U + TALLIS_MPI_CAST(unsigned, origin))) * prime;
    }
    return hash;
}

/* Every rank comes to the same verdict, so that none is left waiting in the reduction. */
static inline tallis_status tallis_private_mpi_agree(const tallis_snapshot* snapshot,
                                                     MPI_Comm communicator, size_t room) {
    const int is_unread = snapshot->status != TALLIS_OK && snapshot->count == 0;
    /* The maximum of its negative gives its minimum. */
    const int64_t own = TALLIS_MPI_CAST(int64_t, tallis_private_mpi_fingerprint(snapshot) >> 1U);
    int64_t most[4] = {own, -own, is_unread ? snapshot->status : TALLIS_OK, room < snapshot->count};
    int is_between_groups = 0;
    if (MPI_Comm_test_inter(communicator, &is_between_groups) != MPI_SUCCESS || is_between_groups)
        return TALLIS_INVALID;
    if (MPI_Allreduce(MPI_IN_PLACE, most, 4, MPI_INT64_T, MPI_MAX, communicator) != MPI_SUCCESS)
        return TALLIS_SYSTEM;
    if (most[2] != TALLIS_OK) return TALLIS_MPI_CAST(tallis_status, most[2]);
    if (most[0] != -most[1]) return TALLIS_CONFLICT;
    return most[3] != 0 ? TALLIS_INVALID : TALLIS_OK;
}

/* Collective. `spreads` has room for `count`, at least one for each reading. Every rank gets the
 * same spreads and the same status:
 *
 *   TALLIS_INCOMPLETE  some rank's count missed something; the other events' spreads hold
 *   TALLIS_CONFLICT    the ranks differ in their events, or in the method that counted them
 *   TALLIS_INVALID     too little room, an intercommunicator, or a sum beyond 64 bits
 *   TALLIS_SYSTEM      MPI returned an error */
static inline tallis_status tallis_mpi_reduce(const tallis_snapshot* snapshot,
                                              MPI_Comm communicator, tallis_spread* spreads,
                                              size_t count) {
    tallis_status status = tallis_private_mpi_agree(snapshot, communicator, count);
    if (status != TALLIS_OK || snapshot->count == 0) return status;
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &size);
    for (size_t index = 0; index < snapshot->count; ++index) {
        const tallis_reading* own = &snapshot->readings[index];
        tallis_spread* spread = &spreads[index];
        spread->sum = spread->minimum = spread->maximum = own->value;
        spread->mean = TALLIS_MPI_CAST(double, own->value);
        spread->imbalance = 0;
        spread->coverage = own->coverage;
        spread->lowest_rank = spread->highest_rank = rank;
        spread->incomplete_rank = own->missed ? rank : -1;
        spread->origin = own->origin;
        spread->perturbed = own->perturbed != 0;
        spread->overflowed = 0;
    }

    MPI_Datatype type;
    MPI_Op join;
    MPI_Type_contiguous(TALLIS_MPI_CAST(int, sizeof(tallis_spread)), MPI_BYTE, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(tallis_private_mpi_join, 0, &join);
    const int outcome = MPI_Allreduce(MPI_IN_PLACE, spreads, TALLIS_MPI_CAST(int, snapshot->count),
                                      type, join, communicator);
    MPI_Op_free(&join);
    MPI_Type_free(&type);
    if (outcome != MPI_SUCCESS) return TALLIS_SYSTEM;

    for (tallis_spread* spread = spreads; spread < spreads + snapshot->count; ++spread) {
        if (spread->overflowed)
            spread->sum = -1;
        else
            spread->mean = TALLIS_MPI_CAST(double, spread->sum);
        spread->mean /= size;
        if (spread->mean > 0)
            spread->imbalance = TALLIS_MPI_CAST(double, spread->maximum) / spread->mean - 1;
        if (spread->overflowed && status == TALLIS_OK) status = TALLIS_INVALID;
        if (spread->incomplete_rank < 0) continue;
        spread->sum = spread->minimum = spread->maximum = -1;
        spread->mean = spread->imbalance = -1;
        spread->lowest_rank = spread->highest_rank = -1;
        status = TALLIS_INCOMPLETE;
    }
    return status;
}

#undef TALLIS_MPI_CAST
/* NOLINTEND */

#ifdef __cplusplus
}
#endif

#endif
