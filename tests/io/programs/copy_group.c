/* A PAPI program: copies /etc/group to /dev/null, and prints eleven of appio's events. */
#include <fcntl.h>
#include <papi.h>
#include <unistd.h>

#include "check.h"

int main(void) {
    const char* names[] = {"READ_BYTES", "READ_CALLS", "READ_USEC",   "READ_EOF",
                           "READ_SHORT", "READ_ERR",   "WRITE_BYTES", "WRITE_CALLS",
                           "WRITE_USEC", "WRITE_ERR",  "WRITE_SHORT"};
    int codes[11];
    long long values[11];
    int set = PAPI_NULL;
    CHECK(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    for (int index = 0; index < 11; ++index)
        CHECK(PAPI_event_name_to_code(names[index], &codes[index]) == PAPI_OK);
    CHECK(PAPI_create_eventset(&set) == PAPI_OK && PAPI_add_events(set, codes, 11) == PAPI_OK);

    CHECK(PAPI_start(set) == PAPI_OK);
    const int from = open("/etc/group", O_RDONLY);
    const int to = open("/dev/null", O_WRONLY);
    char block[1024];
    for (ssize_t size; (size = read(from, block, sizeof block)) > 0;)
        CHECK(write(to, block, (size_t)size) == size);
    close(from);
    CHECK(PAPI_stop(set, values) == PAPI_OK);

    for (int index = 0; index < 11; ++index) printf("%s=%lld\n", names[index], values[index]);
    return 0;
}
