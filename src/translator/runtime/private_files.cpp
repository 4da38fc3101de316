#include "translator/runtime/private_files.hpp"

#include <linux/close_range.h>
#include <sched.h>
#include <sys/stat.h>

#include <array>

#include "translator/platform/signal_mask.hpp"
#include "translator/runtime/stubs.hpp"

namespace tallis::translator {
namespace {

struct Errand {
    void (*work)(void*);
    void* data;
};

void run_errand(void* data) {
    kernel(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE);
    const Errand& errand = *static_cast<Errand*>(data);
    errand.work(errand.data);
    kernel(SYS_exit, 0);
}

}  // namespace

std::size_t thread_count() {
    constexpr nlink_t links_of_any_folder = 2;
    struct stat status {};
    return kernel(SYS_stat, "/proc/self/task", &status) == 0 ? status.st_nlink - links_of_any_folder
                                                             : 0;
}

void with_private_files(void (*work)(void*), void* data) {
    constexpr std::uint64_t flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND |
                                    CLONE_THREAD | CLONE_SYSVSEM | CLONE_VFORK | CLONE_UNTRACED;
    if (thread_count() > 1) {
        alignas(16) std::array<char, 64 * 1024> stack;
        Errand errand{work, data};
        const SignalsBlocked blocked;
        if (!failed(tallis_clone({SYS_clone, {flags, to_word(stack.end())}}, run_errand, &errand)))
            return;
    }
    work(data);
}

}  // namespace tallis::translator
