/* Uses each family of I/O calls in a set of its own, and prints the events that are not zero.
 * Usage: families EVENTS. Built with -DALONE, it makes the same calls without Tallis. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

#include "check.h"

static char buffer[8192];
/* The compiler cannot see these values, so a fortified build calls the checking variants. */
static volatile size_t four = 4;
static volatile size_t ten = 10;
static volatile size_t hundred = 100;
static volatile int read_only = O_RDONLY;
static struct iovec parts[2] = {{buffer, 3}, {buffer + 3, 4}};

/* Each case finds these fresh. The file holds `text`, and is at its start. */
static const char text[] = "12 345\nabcdefghijklmnopq\n";
static int file;
static int sink;
static int pair[2];
static int ends[2];
static FILE* stream;
static FILE* output;

/* Each block has fresh pages, so that what Tallis allocates cannot change the path through libc. */
void* malloc(size_t size) {
    static char heap[1 << 28] __attribute__((aligned(4096)));
    static size_t used;
    size_t* block = (size_t*)(heap + used);
    used += (size + 64 + 4095) / 4096 * 4096;
    CHECK(used < sizeof heap);
    *block = size;
    return block + 8;
}

void free(void* block) {
    (void)block;
}

void* calloc(size_t count, size_t size) {
    return malloc(count * size);
}

void* realloc(void* old, size_t size) {
    const size_t kept = old != NULL ? ((size_t*)old)[-8] : 0;
    return memcpy(malloc(size), old, kept < size ? kept : size);
}

static void plain_reads(void) {
    CHECK(read(file, buffer, ten) == 10 && read(file, buffer, hundred) == 15);
    CHECK(read(file, buffer, ten) == 0);
}

static void positional(void) {
    CHECK(pread(file, buffer, ten, 20) == 5 && pread(file, buffer, ten, 0) == 10);
    CHECK(pwrite(sink, buffer, 7, 3) == 7);
}

static void vectors(void) {
    CHECK(readv(file, parts, 2) == 7 && preadv(file, parts, 2, 20) == 5);
    CHECK(preadv2(file, parts, 2, 25, 0) == 0);
    CHECK(writev(sink, parts, 2) + pwritev(sink, parts, 2, 0) + pwritev2(sink, parts, 2, 0, 0) ==
          21);
}

static void failures(void) {
    struct iovec* volatile bad = (struct iovec*)8;
    CHECK(read(-1, buffer, ten) == -1 && errno == EBADF);
    CHECK(write(ends[0], buffer, 10) == -1 && errno == EBADF);
    CHECK(readv(file, bad, 2) == -1 && errno == EFAULT);
    errno = EDOM;
    CHECK(write(sink, buffer, 10) == 10 && errno == EDOM);
}

static void would_block(void) {
    CHECK(fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 && fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0);
    CHECK(fcntl(ends[1], F_SETPIPE_SZ, 4096) == 4096);
    CHECK(read(ends[0], buffer, ten) == -1 && errno == EAGAIN);
    CHECK(write(ends[1], buffer, 8192) == 4096);
    CHECK(write(ends[1], buffer, 8) == -1 && errno == EAGAIN);
    CHECK(recv(pair[0], buffer, ten, MSG_DONTWAIT) == -1 && errno == EAGAIN);
}

static void on_alarm(int signal) {
    (void)signal;
}

static void interrupted(void) {
    const struct itimerval often = {{0, 3000}, {0, 3000}};
    const struct itimerval never = {{0, 0}, {0, 0}};
    CHECK(fcntl(ends[1], F_SETPIPE_SZ, 4096) == 4096 && write(ends[1], buffer, 4096) == 4096);
    setitimer(ITIMER_REAL, &often, NULL);
    CHECK(write(ends[1], buffer, 4) == -1 && errno == EINTR);
    CHECK(read(pair[0], buffer, ten) == -1 && errno == EINTR);
    CHECK(recv(pair[0], buffer, ten, 0) == -1 && errno == EINTR);
    setitimer(ITIMER_REAL, &never, NULL);
}

static void sockets(void) {
    CHECK(write(pair[1], buffer, 6) == 6 && read(pair[0], buffer, ten) == 6);
    CHECK(send(pair[1], buffer, 10, 0) == 10 && sendto(pair[1], buffer, 5, 0, NULL, 0) == 5);
    CHECK(recv(pair[0], buffer, ten, MSG_PEEK) == 10 && recv(pair[0], buffer, ten, 0) == 10);
    struct sockaddr peer;
    socklen_t size = sizeof peer;
    CHECK(recvfrom(pair[0], buffer, ten, 0, &peer, &size) == 5 && size < sizeof peer);
    CHECK(shutdown(pair[1], SHUT_WR) == 0 && recv(pair[0], buffer, ten, 0) == 0);
}

static void messages(void) {
    struct mmsghdr two[2] = {{{.msg_iov = parts, .msg_iovlen = 2}, 0},
                             {{.msg_iov = parts, .msg_iovlen = 2}, 0}};
    CHECK(sendmsg(pair[1], &two[0].msg_hdr, 0) == 7 && sendmmsg(pair[1], two, 2, 0) == 2);
    CHECK(recvmsg(pair[0], &two[0].msg_hdr, 0) == 7 && recvmmsg(pair[0], two, 2, 0, NULL) == 2);
}

static void copies(void) {
    CHECK(sendfile(pair[1], file, NULL, 10) == 10 && splice(file, NULL, ends[1], NULL, 5, 0) == 5);
    CHECK(copy_file_range(file, NULL, sink, NULL, 15, 0) == 10);
}

static void opens(void) {
    char name[] = "/tmp/tallis-XXXXXX";
    const int made = mkstemp(name);
    const int opened[] = {open(name, read_only), openat(AT_FDCWD, name, read_only),
                          creat(name, 0600)};
    FILE* kept = fopen(name, "r");
    CHECK(made >= 0 && opened[0] >= 0 && opened[1] >= 0 && opened[2] >= 0 && kept != NULL);
    CHECK(freopen(name, "w", kept) == kept && unlink(name) == 0);
    CHECK(open(name, read_only) == -1 && fopen(name, "r") == NULL && errno == ENOENT);
    CHECK(close(opened[0]) == 0 && fclose(kept) == 0 && close(dup(made)) == 0);
}

static void seeks(void) {
    CHECK(lseek(sink, 20, SEEK_SET) == 20 && lseek(sink, -4, SEEK_CUR) == 16);
    CHECK(fseek(stream, 7, SEEK_SET) == 0 && fseeko(stream, -1, SEEK_CUR) == 0);
}

static void waits(void) {
    struct timeval moment = {0, 2000};
    struct epoll_event event;
    CHECK(select(0, NULL, NULL, NULL, &moment) == 0 && poll(NULL, 0, 2) == 0);
    CHECK(epoll_wait(epoll_create1(0), &event, 1, 2) == 0);
}

static void stream_blocks(void) {
    CHECK(fread(buffer, 2, four, stream) == 4 && fread_unlocked(buffer, 1, hundred, stream) == 17);
    CHECK(fread(buffer, 1, ten, stream) == 0 && fread(buffer, 1, ten, output) == 0);
    CHECK(fwrite(buffer, 5, 2, output) == 2 && fwrite(buffer, 1, 8192, output) == 8192);
    CHECK(fflush(output) == 0 && fwrite(buffer, 2, 2, stream) == 0);
}

static void stream_lines(void) {
    char* line = buffer;
    size_t room = sizeof buffer;
    CHECK(fgetc(stream) == '1' && ungetc('1', stream) == '1');
    CHECK(fgets(buffer, (int)hundred, stream) != NULL && getline(&line, &room, stream) == 18);
    CHECK(getc(stream) == EOF);
    CHECK(fputs(text, output) >= 0 && fputc('x', output) == 'x' && putw(7, output) == 0);
}

static int print_list(FILE* to, const char* format, ...) {
    va_list values;
    va_start(values, format);
    const int size = vfprintf(to, format, values);
    va_end(values);
    return size;
}

static void formats(void) {
    static const char expected[] = "1 2 3 4 5 6 7   8 .5 1 2 3 4 5 6 7 8 9 2.5 end%";
    int numbers[2];
    char letters[6];
    CHECK(fprintf(output, "%d %d %d %d %d %ld %lld %*d %s %g %g %g %g %g %g %g %g %g %Lg %s%%", 1,
                  2, 3, 4, 5, 6L, 7LL, 3, 8, ".5", 1., 2., 3., 4., 5., 6., 7., 8., 9., 2.5L,
                  "end") == 47);
    CHECK(print_list(output, "%03d", 5) == 3 && fflush(output) == 0);
    CHECK(memcmp(mmap(NULL, 47, PROT_READ, MAP_SHARED, sink, 0), expected, 47) == 0);
    CHECK(dprintf(sink, "%d", 1234) == 4);
    CHECK(fscanf(stream, "%d %d %c%c%c%c%c%c", numbers, numbers + 1, letters, letters + 1,
                 letters + 2, letters + 3, letters + 4, letters + 5) == 8 &&
          letters[5] == 'f');
    CHECK(fscanf(stream, "%99s", buffer) == 1 && fscanf(stream, "%d", numbers) == EOF);
}

/* The compiler makes these two into code that works on the buffer. */
static void inline_code(void) {
    int copied = 0;
    for (int round = 0; round < 400; ++round) {
        rewind(stream);
        for (int letter; (letter = getc_unlocked(stream)) != EOF; ++copied)
            putc_unlocked(letter, output);
    }
    CHECK(copied == 10000);
}

static void wide(void) {
    CHECK(fwprintf(output, L"%d %d %d %d %d %ls", 1, 2, 3, 4, 5, L"six") == 13);
    CHECK(fputwc(L'x', output) == L'x' && fflush(output) == 0);
    while (fgetwc(stream) != WEOF) {
    }
}

static ssize_t write_to_sink(void* cookie, const char* data, size_t size) {
    (void)cookie;
    return write(sink, data, size);
}

static void memory_streams(void) {
    FILE* memory = fmemopen(buffer, 100, "w+");
    FILE* cookie = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_to_sink});
    CHECK(fputs(text, memory) >= 0 && fputs(text, cookie) >= 0);
    CHECK(fclose(memory) == 0 && fclose(cookie) == 0);
}

static void set_up(void) {
    file = memfd_create("file", 0);
    sink = memfd_create("sink", 0);
    CHECK(pwrite(file, text, 25, 0) == 25);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && pipe(ends) == 0);
    stream = fdopen(dup(file), "r");
    output = fdopen(dup(sink), "w");
}

#ifdef ALONE
#define COUNT(work) (set_up(), work())
#else
#include <tallis/tallis.h>

static tallis_set* set;

static void count(const char* name, void (*work)(void)) {
    set_up();
    tallis_reset(set);
    const tallis_status status = tallis_start(set);
    work();
    tallis_stop(set);
    const tallis_snapshot* snapshot = tallis_take_snapshot(set);
    if (status != TALLIS_OK || snapshot->status != TALLIS_OK)
        fprintf(stderr, "%s: %s\n", name, snapshot->error);
    CHECK(status == TALLIS_OK && snapshot->status == TALLIS_OK);
    printf("%s", name);
    for (size_t index = 0; index < snapshot->count; ++index) {
        const tallis_reading* reading = &snapshot->readings[index];
        if (reading->value != 0) printf(" %s=%ld", reading->name, (long)reading->value);
    }
    puts("");
}
#define COUNT(work) count(#work, work)
#endif

int main(int count_of_words, char** words) {
    const struct sigaction action = {.sa_handler = on_alarm};
    CHECK(count_of_words == 2 && sigaction(SIGALRM, &action, NULL) == 0);
#ifndef ALONE
    set = tallis_create();
    CHECK(tallis_add(set, words[1]) == TALLIS_OK);
#endif
    COUNT(plain_reads);
    COUNT(positional);
    COUNT(vectors);
    COUNT(failures);
    COUNT(would_block);
    COUNT(sockets);
    COUNT(messages);
    COUNT(copies);
    COUNT(seeks);
    COUNT(stream_blocks);
    COUNT(stream_lines);
    COUNT(formats);
    COUNT(inline_code);
    COUNT(wide);
    COUNT(memory_streams);
    COUNT(waits);
    /* These take a different path each time. */
    if (strstr(words[1], "instructions") != NULL) return 0;
    COUNT(opens);
    COUNT(interrupted);
    return 0;
}
