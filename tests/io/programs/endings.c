/* Reads 20 bytes in ways that no call's result tells, and ends as the argument says. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

int main(int count, char** words) {
    char buffer[64] = "one\0two three\0 four\n";
    const int file = memfd_create("file", 0);
    CHECK(count == 2 && pwrite(file, buffer, 20, 0) == 20);
    FILE* stream = fdopen(file, "r");
    if (strcmp(words[1], "line") == 0) return fgets(buffer, sizeof buffer, stream) == NULL;
    if (strcmp(words[1], "items") == 0) return fread(buffer, 7, 3, stream) != 2;

    for (int letter = 0; letter < 20; ++letter) CHECK(getc_unlocked(stream) != EOF);
    if (strcmp(words[1], "exec") == 0) execl("/bin/true", "true", NULL);
    if (strcmp(words[1], "_exit") == 0) _exit(0);
    return fork() == 0 ? 0 : wait(NULL) < 0;
}
