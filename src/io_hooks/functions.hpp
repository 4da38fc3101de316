// The functions of libc that are hooked, and how to read each one's arguments.
#pragma once

#include <array>
#include <cstdint>

#include "io_hooks/stub_layout.h"

namespace tallis::io_hooks {

// After each name: what the `detail` argument is.
enum class Action : std::uint8_t {
    read,              // the size
    write,             // the size
    read_vector,       // the vector, before its length
    write_vector,      // the same
    receive,           // the flags
    receive_message,   // the flags
    receive_messages,  // the flags
    send,
    send_message,
    send_messages,
    print_to_descriptor,  // the format, or `none` if the arguments are in a va_list
    send_file,
    splice,
    open,
    close,
    seek,  // the offset
    wait,

    read_items,  // the size of an item, before their number
    get_character,
    refill,  // where getc_unlocked's inline code goes when the buffer is empty
    get_word,
    get_line,
    get_delimited,
    scan,           // as for printing
    scan_wide,      // the same
    get_wide_line,  // also the wide characters, whose bytes only the stream's position tells
    unget,
    write_items,
    put_character,
    drain,  // where putc_unlocked's goes when the buffer is full
    put_word,
    put_string,
    put_line,
    print,        // the format, or `none`
    print_wide,   // the same, and any other wide output
    rearrange,    // moves the buffer's pointers, and transfers nothing new
    seek_stream,  // the offset, or `none`
    open_stream,
    adopt_descriptor,
    reopen_stream,
    close_stream,
    fetch,  // libc's own reads and writes for a stream
    flush,

    start_program,
    start_thread,
    leave_streams,  // the process ends or divides without a word to them
    execute,
    execute_at,
    execute_descriptor,
    find_unwind_table,
};

inline constexpr std::int16_t none = -1;
inline constexpr std::int16_t standard_input = -2;
inline constexpr std::int16_t standard_output = -3;

struct Function {
    const char* name;
    Action action;
    std::int16_t subject = 0;  // which argument is the descriptor or the stream
    std::int16_t detail = none;
};

constexpr auto list_functions() {
    using enum Action;
    constexpr std::int16_t in = standard_input;
    constexpr std::int16_t out = standard_output;
    // clang-format off
    return std::to_array<Function>({
        {"execve", execute}, {"_dl_find_object", find_unwind_table},
        {"_IO_file_read", fetch}, {"_IO_file_write", flush},
        {"execveat", execute_at}, {"fexecve", execute_descriptor},
        {"__libc_start_main", start_program},
        {"pthread_create", start_thread, 0, 2}, {"thrd_create", start_thread, 0, 1},
        {"fork", leave_streams}, {"_exit", leave_streams}, {"_Exit", leave_streams},
        {"quick_exit", leave_streams}, {"abort", leave_streams},

        {"read", read, 0, 2}, {"__read", read, 0, 2}, {"__read_chk", read, 0, 2},
        {"pread", read, 0, 2}, {"pread64", read, 0, 2}, {"__pread64", read, 0, 2},
        {"__pread_chk", read, 0, 2}, {"__pread64_chk", read, 0, 2},
        {"write", write, 0, 2}, {"__write", write, 0, 2},
        {"pwrite", write, 0, 2}, {"pwrite64", write, 0, 2}, {"__pwrite64", write, 0, 2},
        {"readv", read_vector, 0, 1}, {"preadv", read_vector, 0, 1},
        {"preadv64", read_vector, 0, 1}, {"preadv2", read_vector, 0, 1},
        {"preadv64v2", read_vector, 0, 1},
        {"writev", write_vector, 0, 1}, {"pwritev", write_vector, 0, 1},
        {"pwritev64", write_vector, 0, 1}, {"pwritev2", write_vector, 0, 1},
        {"pwritev64v2", write_vector, 0, 1},
        {"recv", receive, 0, 3}, {"recvfrom", receive, 0, 3},
        {"__recv_chk", receive, 0, 4}, {"__recvfrom_chk", receive, 0, 4},
        {"recvmsg", receive_message, 0, 2}, {"recvmmsg", receive_messages, 0, 3},
        {"send", send}, {"__send", send}, {"sendto", send},
        {"sendmsg", send_message}, {"sendmmsg", send_messages},
        {"dprintf", print_to_descriptor, 0, 1}, {"__dprintf_chk", print_to_descriptor, 0, 2},
        {"vdprintf", print_to_descriptor}, {"__vdprintf_chk", print_to_descriptor},
        {"sendfile", send_file}, {"sendfile64", send_file},
        {"splice", splice}, {"copy_file_range", splice},

        {"open", open}, {"open64", open}, {"__open", open}, {"__open64", open},
        {"__open_2", open}, {"__open64_2", open}, {"openat", open}, {"openat64", open},
        {"__openat_2", open}, {"__openat64_2", open}, {"creat", open}, {"creat64", open},
        {"mkstemp", open}, {"mkstemp64", open}, {"mkostemp", open}, {"mkostemp64", open},
        {"mkstemps", open}, {"mkstemps64", open}, {"mkostemps", open}, {"mkostemps64", open},
        {"close", close}, {"__close", close},
        {"lseek", seek, 0, 1}, {"lseek64", seek, 0, 1}, {"__lseek", seek, 0, 1},
        {"select", wait}, {"__select", wait}, {"pselect", wait},
        {"poll", wait}, {"__poll_chk", wait}, {"ppoll", wait}, {"__ppoll_chk", wait},
        {"epoll_wait", wait}, {"epoll_pwait", wait}, {"epoll_pwait2", wait},

        {"fread", read_items, 3, 1}, {"fread_unlocked", read_items, 3, 1},
        {"_IO_fread", read_items, 3, 1},
        {"__fread_chk", read_items, 4, 2}, {"__fread_unlocked_chk", read_items, 4, 2},
        {"getc", get_character}, {"fgetc", get_character}, {"_IO_getc", get_character},
        {"getc_unlocked", get_character}, {"fgetc_unlocked", get_character},
        {"getchar", get_character, in}, {"getchar_unlocked", get_character, in},
        {"__uflow", refill}, {"getw", get_word}, {"ungetc", unget, 1},
        {"fgets", get_line, 2}, {"fgets_unlocked", get_line, 2},
        {"__fgets_chk", get_line, 3}, {"__fgets_unlocked_chk", get_line, 3},
        {"getline", get_delimited, 2}, {"getdelim", get_delimited, 3},
        {"__getdelim", get_delimited, 3},
        {"fscanf", scan, 0, 1}, {"__isoc99_fscanf", scan, 0, 1}, {"__isoc23_fscanf", scan, 0, 1},
        {"scanf", scan, in, 0}, {"__isoc99_scanf", scan, in, 0}, {"__isoc23_scanf", scan, in, 0},
        {"vfscanf", scan}, {"__isoc99_vfscanf", scan}, {"__isoc23_vfscanf", scan},
        {"vscanf", scan, in}, {"__isoc99_vscanf", scan, in}, {"__isoc23_vscanf", scan, in},
        {"fwscanf", scan_wide, 0, 1}, {"__isoc99_fwscanf", scan_wide, 0, 1},
        {"__isoc23_fwscanf", scan_wide, 0, 1}, {"wscanf", scan_wide, in, 0},
        {"__isoc99_wscanf", scan_wide, in, 0}, {"__isoc23_wscanf", scan_wide, in, 0},
        {"vfwscanf", scan_wide}, {"__isoc99_vfwscanf", scan_wide}, {"__isoc23_vfwscanf", scan_wide},
        {"vwscanf", scan_wide, in}, {"__isoc99_vwscanf", scan_wide, in},
        {"__isoc23_vwscanf", scan_wide, in},
        {"getwc", scan_wide}, {"fgetwc", scan_wide},
        {"getwc_unlocked", scan_wide}, {"fgetwc_unlocked", scan_wide},
        {"getwchar", scan_wide, in}, {"getwchar_unlocked", scan_wide, in},
        {"fgetws", get_wide_line, 2}, {"fgetws_unlocked", get_wide_line, 2},
        {"__fgetws_chk", get_wide_line, 3}, {"__fgetws_unlocked_chk", get_wide_line, 3},

        {"fwrite", write_items, 3, 1}, {"fwrite_unlocked", write_items, 3, 1},
        {"_IO_fwrite", write_items, 3, 1},
        {"putc", put_character, 1}, {"fputc", put_character, 1}, {"_IO_putc", put_character, 1},
        {"putc_unlocked", put_character, 1}, {"fputc_unlocked", put_character, 1},
        {"putchar", put_character, out}, {"putchar_unlocked", put_character, out},
        {"__overflow", drain}, {"putw", put_word, 1},
        {"fputs", put_string, 1}, {"fputs_unlocked", put_string, 1}, {"puts", put_line, out},
        {"printf", print, out, 0}, {"__printf_chk", print, out, 1},
        {"fprintf", print, 0, 1}, {"__fprintf_chk", print, 0, 2},
        {"vprintf", print, out}, {"__vprintf_chk", print, out},
        {"vfprintf", print}, {"__vfprintf_chk", print},
        {"wprintf", print_wide, out, 0}, {"__wprintf_chk", print_wide, out, 1},
        {"fwprintf", print_wide, 0, 1}, {"__fwprintf_chk", print_wide, 0, 2},
        {"vwprintf", print_wide, out}, {"__vwprintf_chk", print_wide, out},
        {"vfwprintf", print_wide}, {"__vfwprintf_chk", print_wide},
        {"putwc", print_wide, 1}, {"fputwc", print_wide, 1},
        {"putwc_unlocked", print_wide, 1}, {"fputwc_unlocked", print_wide, 1},
        {"putwchar", print_wide, out}, {"putwchar_unlocked", print_wide, out},
        {"fputws", print_wide, 1}, {"fputws_unlocked", print_wide, 1},

        {"fflush", rearrange}, {"fflush_unlocked", rearrange}, {"__fpurge", rearrange},
        {"setvbuf", rearrange}, {"setbuf", rearrange}, {"setbuffer", rearrange},
        {"setlinebuf", rearrange},
        {"fseek", seek_stream, 0, 1}, {"fseeko", seek_stream, 0, 1}, {"fseeko64", seek_stream, 0, 1},
        {"fsetpos", seek_stream}, {"fsetpos64", seek_stream}, {"rewind", seek_stream},
        {"fopen", open_stream, none}, {"fopen64", open_stream, none},
        {"tmpfile", open_stream, none}, {"tmpfile64", open_stream, none},
        {"fdopen", adopt_descriptor, none}, {"popen", adopt_descriptor, none},
        {"freopen", reopen_stream, 2}, {"freopen64", reopen_stream, 2},
        {"fclose", close_stream}, {"pclose", close_stream},
    });
    // clang-format on
}

inline constexpr auto functions = list_functions();
static_assert(functions.size() <= TALLIS_IO_STUBS);

// The position of the first function with that action.
consteval std::size_t index_of(Action action) {
    std::size_t index = 0;
    while (functions.at(index).action != action) ++index;
    return index;
}

}  // namespace tallis::io_hooks
