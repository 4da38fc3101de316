/* Prints all that has a layout or a number that depends on the version of papi.h. */
#include <papi.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    struct {
        PAPI_event_info_t info;
        char after[8];
    } event = {.after = "intact"};
    int code = PAPI_PRESET_MASK;

    printf("%d\n", PAPI_get_component_info(0)->num_cntrs);
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT) return 1;
    if (PAPI_get_opt(PAPI_LIB_VERSION, NULL) != PAPI_VERSION) return 2;

    const PAPI_component_info_t* cpu = PAPI_get_component_info(0);
    printf("%s %d %d %d %d %d %d %d %s %d %d %d\n", cpu->name, cpu->disabled, cpu->initialized,
           cpu->CmpIdx, cpu->num_cntrs, cpu->num_native_events, cpu->available_granularities,
           cpu->component_type, cpu->pmu_names[0], cpu->hardware_intr, cpu->cntr_umasks,
           cpu->inherit);

    while (PAPI_enum_event(&code, PAPI_PRESET_ENUM_AVAIL) == PAPI_OK) {
        PAPI_get_event_info(code, &event.info);
        printf("%s %s %s\n", event.info.symbol,
               event.info.event_type & PAPI_PRESET_BIT_BR ? "branch" : "other", event.info.note);
    }
    for (code = PAPI_PRESET_MASK; PAPI_enum_event(&code, PAPI_PRESET_ENUM_FP) == PAPI_OK;)
        printf("%x\n", code);
    code = PAPI_NATIVE_MASK;
    PAPI_enum_event(&code, PAPI_ENUM_FIRST);
    printf("%d\n", PAPI_enum_event(&code, PAPI_NTV_ENUM_UMASKS));
    return strcmp(event.after, "intact") != 0;
}
