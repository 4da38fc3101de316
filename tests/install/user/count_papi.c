/* A program written for PAPI. It succeeds if its operations are counted exactly. */
#include <papi.h>

int main(void) {
    int set = PAPI_NULL;
    long long count = 0;
    volatile double sum = 0;
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
        PAPI_create_eventset(&set) != PAPI_OK || PAPI_add_event(set, PAPI_DP_OPS) != PAPI_OK ||
        PAPI_start(set) != PAPI_OK)
        return 2;
    for (int step = 0; step < 1000; ++step) sum += 0.5;
    return PAPI_stop(set, &count) != PAPI_OK || count != 1000;
}
