/* A program written for Tallis. It succeeds if its operations are counted exactly. */
#include <tallis/tallis.h>

int main(void) {
    tallis_set* set = tallis_create();
    int64_t count = 0;
    volatile double sum = 0;
    if (tallis_add(set, "PAPI_DP_OPS") != TALLIS_OK || tallis_start(set) != TALLIS_OK) return 2;
    for (int step = 0; step < 1000; ++step) sum += 0.5;
    return tallis_read(set, &count, 1) != TALLIS_OK || count != 1000;
}
