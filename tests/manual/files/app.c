#include <papi.h>

int main(void) {
    int set = PAPI_NULL;
    return PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
           PAPI_create_eventset(&set) != PAPI_OK;
}
