#include "translator/platform/shared_memory.hpp"

#include <sys/mman.h>
#include <sys/shm.h>

#include <algorithm>

#include "translator/platform/address.hpp"
#include "translator/platform/kernel.hpp"

namespace tallis::translator {

std::pair<int, void*> create_shared(std::size_t size) {
    const long identifier = kernel(SYS_shmget, IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (failed(identifier)) return {};
    void* memory = attach_shared(static_cast<int>(identifier));
    kernel(SYS_shmctl, identifier, IPC_RMID, nullptr);  // Linux still lets others attach
    return {static_cast<int>(identifier), memory};
}

void* attach_shared(int identifier) {
    const long address = kernel(SYS_shmat, identifier, nullptr, 0);
    if (failed(address)) return nullptr;
    // A core dump would fill every untouched page.
    kernel(SYS_madvise, address, size_of_shared(identifier), MADV_DONTDUMP);
    return pointer_to(Address{to_word(address)});
}

void detach_shared(const void* address) {
    kernel(SYS_shmdt, address);
}

void gather_into_huge_pages(std::span<std::byte> bytes) {
    constexpr int collapse = 25;  // MADV_COLLAPSE, since Linux 6.1; it skips a range with no page
    const Address first = address_of(bytes.data());
    const AddressRange range{align_down(first, huge_page_size),
                             align_up(first + bytes.size(), huge_page_size)};
    for (Address page = range.begin; page < range.end; page = page + huge_page_size)
        *pointer_to(std::max(page, first)) = 0;
    kernel(SYS_madvise, range.begin, range.size(), collapse);
}

std::size_t size_of_shared(int identifier) {
    shmid_ds status{};
    return kernel(SYS_shmctl, identifier, IPC_STAT, &status) == 0 ? status.shm_segsz : 0;
}

bool is_shared_by(int identifier, unsigned creator, std::size_t size) {
    shmid_ds status{};
    return kernel(SYS_shmctl, identifier, IPC_STAT, &status) == 0 &&
           status.shm_perm.cuid == creator && status.shm_segsz == size;
}

void hand_shared_to(int identifier, unsigned user) {
    shmid_ds status{};
    if (kernel(SYS_shmctl, identifier, IPC_STAT, &status) != 0) return;
    status.shm_perm.uid = user;
    kernel(SYS_shmctl, identifier, IPC_SET, &status);
}

}  // namespace tallis::translator
