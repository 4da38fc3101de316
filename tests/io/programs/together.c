/* One PAPI event set with events of four sources. It prints their values. */
#include <netinet/in.h>
#include <papi.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

int main(void) {
    const char* names[] = {"PAPI_TOT_INS", "READ_BYTES", "page-faults", "net:::lo:rx:bytes",
                           "io:::rchar"};
    long long values[5];
    int set = PAPI_NULL;
    CHECK(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    CHECK(PAPI_create_eventset(&set) == PAPI_OK);
    for (int index = 0; index < 5; ++index)
        CHECK(PAPI_add_named_event(set, names[index]) == PAPI_OK);

    const int own = socket(AF_INET, SOCK_DGRAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    CHECK(bind(own, (struct sockaddr*)&address, size) == 0);
    CHECK(getsockname(own, (struct sockaddr*)&address, &size) == 0);
    CHECK(connect(own, (struct sockaddr*)&address, size) == 0);
    char* pages =
        mmap(NULL, 100 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(PAPI_start(set) == PAPI_OK);
    for (int page = 0; page < 100; ++page) {
        CHECK(write(own, pages, 1000) == 1000);
        CHECK(read(own, pages + page * 4096, 1000) == 1000);
        pages[page * 4096 + 2000] = 1;
    }
    CHECK(PAPI_stop(set, values) == PAPI_OK);
    for (int index = 0; index < 5; ++index) printf("%s=%lld\n", names[index], values[index]);
    return 0;
}
