/* Counts a loop through the C interface. */
#include <tallis/tallis.h>

#include <inttypes.h>
#include <stdio.h>

static tallis_status count_loop(tallis_set* set, int64_t values[2]) {
    volatile double sum = 0;
    tallis_status status = tallis_add(set, "instructions,branches");
    if (status != TALLIS_OK) return status;

    /* A check here would be counted. If the start fails, the read says so. */
    tallis_start(set);
    for (int term = 1; term <= 1000; ++term) sum += 1.0 / term;
    tallis_stop(set);
    return tallis_read(set, values, 2);
}

int main(void) {
    int64_t values[2];
    tallis_set* set = tallis_create();
    const tallis_status status = count_loop(set, values);
    if (status == TALLIS_OK)
        printf("%" PRId64 " instructions, %" PRId64 " branches\n", values[0], values[1]);
    else
        fprintf(stderr, "%s\n", tallis_error(set));
    tallis_destroy(set);
    return status == TALLIS_OK ? 0 : 1;
}
