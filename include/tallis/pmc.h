/* The low-level view of the counters: what `tallis pmc` shows. docs/pmc.md describes each report.
 */
#ifndef TALLIS_PMC_H
#define TALLIS_PMC_H

#include <tallis/tallis.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tallis_pmc_item {
    const char* subject;
    const char* name;
    const char* text; /* the value, as the command shows it */
    const char* note; /* how it was found, or why it is unknown */
    int known;
    int has_number;
    uint64_t number;
} tallis_pmc_item;

typedef struct tallis_pmc_report {
    size_t count;
    const tallis_pmc_item* items;
    int failed; /* a pattern read back differently from how it was written */
    tallis_status status;
    const char* error;
} tallis_pmc_report;

/* No result is NULL. A `cpu` of -1 is the one that the caller runs on. */
const tallis_pmc_report* tallis_pmc_info(int cpu);
const tallis_pmc_report* tallis_pmc_test(int cpu);
const tallis_pmc_report* tallis_pmc_cost(int cpu);
/* Programs a list of events, and reads their registers together. With NULL, it reads the CPU's
 * registers as they are: one counter's, or all with -1. */
const tallis_pmc_report* tallis_pmc_read(const char* events, int counter, int cpu);
/* `layout` is "intel", "amd", "arm", or NULL for this processor's. */
const tallis_pmc_report* tallis_pmc_encode(const char* fields_or_event, const char* layout);
const tallis_pmc_report* tallis_pmc_decode(uint64_t word, const char* layout);
void tallis_pmc_free(const tallis_pmc_report* report);

/* rdtsc, or Arm's virtual count. */
uint64_t tallis_pmc_time_stamp(void);

#ifdef __cplusplus
}
#endif

#endif
