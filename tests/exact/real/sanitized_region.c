// A region for a sanitizer, whose wrappers of memcpy and memset the translator must not call.
#include <stdio.h>
#include <stdlib.h>
#include <tallis/tallis.h>

int main(void) {
    tallis_set* set = tallis_create();
    if (tallis_set_method(set, TALLIS_METHOD_EXACT) || tallis_add(set, "instructions,loads") ||
        tallis_start(set)) {
        return 1;
    }
    const int status = system("echo child");
    printf("status %d\n", status);
    const tallis_status stopped = tallis_stop(set);
    tallis_destroy(set);
    return stopped != TALLIS_OK;
}
