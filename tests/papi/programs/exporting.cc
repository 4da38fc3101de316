// Exports through each class of sde_lib.hpp, and checks what PAPI reads. It exits with 0 if all is well.
#include <papi.h>

#include <sde_lib.hpp>

static long long twice(int* number) {
    return 2 * *number;
}

int main() {
    papi_sde::PapiSde sde("cpp");
    int steps = 0;
    sde.register_counter("steps", PAPI_SDE_DELTA, steps);
    sde.register_counter_cb("twice", PAPI_SDE_INSTANT, twice, steps);
    auto* counter = sde.create_counter("created", PAPI_SDE_DELTA);
    auto* recorder = sde.create_recorder("series", sizeof(int), papi_sde_compare_int);
    auto* bag = sde.create_counting_set("bag");
    if (sde.create_counting_set("bag") != nullptr) return 1;

    int set = PAPI_NULL;
    PAPI_library_init(PAPI_VER_CURRENT);
    PAPI_create_eventset(&set);
    const char* names[] = {"sde:::cpp::steps", "sde:::cpp::twice", "sde:::cpp::created",
                           "sde:::cpp::series:MED", "sde:::cpp::bag"};
    for (const char* name : names) PAPI_add_named_event(set, name);
    PAPI_start(set);
    for (; steps < 5; ++steps) {
        --(++*counter += 2);
        recorder->record(steps * 7 % 5);
        bag->insert('x', 0);
    }
    bag->remove(1, 'x', 0);
    long long values[5];
    return PAPI_stop(set, values) != PAPI_OK || values[0] != 5 || values[1] != 10 ||
           values[2] != 10 || *GET_SDE_RECORDER_ADDRESS(values[3], int) != 2 ||
           GET_SDE_RECORDER_ADDRESS(values[4], cset_list_object_t)->count != 4;
}
