#include "io_hooks/handover.hpp"

#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "io_hooks/call.hpp"
#include "io_hooks/install.hpp"
#include "io_hooks/prospect.hpp"
#include "io_hooks/stream_position.hpp"

namespace tallis::io_hooks {

constinit std::array<char, 4200> auditor_entry{};

namespace {

char* append_number(char* place, Word number) {
    Word power = 1;
    while (number / power >= 10) power *= 10;
    for (; power != 0; power /= 10) *place++ = static_cast<char>('0' + number / power % 10);
    return copy_text(place, ",");
}

std::uint32_t take_number(const char*& text) {
    std::uint32_t number = 0;
    for (; *text >= '0' && *text <= '9'; ++text)
        number = number * 10 + static_cast<std::uint32_t>(*text - '0');
    if (*text != '\0') ++text;
    return number;
}

// The process may have changed its user, its root or its namespaces since it joined.
bool can_reach(const Memberships& boards) {
    for (const auto& member : boards) {
        shmid_ds status;
        if (system_call(SYS_shmctl, member.board->identifier, IPC_STAT, &status) != 0 ||
            status.shm_segsz != sizeof(Board))
            return false;
    }
    const char* auditor = after_prefix(auditor_entry.data(), auditor_variable);
    return auditor != nullptr && system_call(SYS_faccessat, AT_FDCWD, auditor, R_OK) == 0;
}

void join(std::uint32_t identifier, std::uint32_t period) {
    shmid_ds status;
    if (system_call(SYS_shmctl, identifier, IPC_STAT, &status) != 0 ||
        status.shm_segsz != sizeof(Board))
        return;
    const long address = system_call(SYS_shmat, identifier, 0, 0);
    auto* board = pointer_at<Board>(word_of(address));
    if (address < 0 || board->magic != Board::expected_magic) return;
    BoardSlot& slot = state.slots[state.slots_used];
    slot.board = board;
    slot.period_of_process = period;
    ++state.slots_used;
}

}  // namespace

TALLIS_UNCOUNTED Handover::Handover(const Memberships& boards, Program program) : boards_{boards} {
    if (boards.size == 0) return;
    const Prospect prospect = examine(program, boards);
    is_followed_ = prospect == Prospect::hookable && can_reach(boards);
    if (!is_followed_ && prospect != Prospect::absent) give_up();
}

TALLIS_UNCOUNTED std::size_t Handover::room_for(char* const* environment) const {
    if (!is_followed_) return 0;
    std::size_t entries = 0;
    while (environment != nullptr && environment[entries] != nullptr) ++entries;
    return entries + handover_entries + 1;
}

TALLIS_UNCOUNTED char* const* Handover::extend(char* const* environment, char** room) {
    char* text = copy_text(boards_entry_.data(), boards_variable);
    for (const auto& [board, period] : boards_)
        text = append_number(append_number(text, word_of(board->identifier)), period);
    char** next = room;
    while (environment != nullptr && *environment != nullptr) *next++ = *environment++;
    *next++ = boards_entry_.data();
    *next++ = auditor_entry.data();
    *next = nullptr;
    return room;
}

TALLIS_UNCOUNTED void Handover::give_up() {
    is_lost_ = true;
    boards_.add(quantity::lost_programs, 1);
}

TALLIS_UNCOUNTED void Handover::take_back() const {
    if (is_lost_) boards_.add(quantity::lost_programs, ~Word{0});
}

TALLIS_UNCOUNTED long on_exec(Call& call) {
    const Action action = call.function().action;
    Program program{call.pointer<const char>(0)};
    if (action == Action::execute_at) program = {call.pointer<const char>(1), call.integer(0)};
    if (action == Action::execute_descriptor) program = {"", call.integer(0)};
    Memberships boards;
    boards.gather(thread_state());
    Handover handover{boards, program};

    // A vfork child leaves a mapping behind in its parent, so that is only for a huge environment.
    Word& environment = call.arguments[action == Action::execute_at ? 3 : 2];
    std::array<char*, 512> on_stack;
    const std::size_t size = handover.room_for(pointer_at<char*>(environment)) * sizeof(char*);
    auto room = static_cast<long>(word_of(on_stack.data()));
    if (size > sizeof on_stack) {
        room = system_call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                           -1, 0);
    }
    if (room < 0) {
        handover.give_up();
    } else if (size != 0) {
        environment = word_of(
            handover.extend(pointer_at<char*>(environment), pointer_at<char*>(word_of(room))));
    }
    const long result = call.forward();
    if (size > sizeof on_stack && room >= 0) system_call(SYS_munmap, room, size);
    handover.take_back();
    return result;
}

bool accept_handover(std::span<char* const> environment) {
    if (environment.size() < handover_entries) return false;
    const char* boards = after_prefix(environment[environment.size() - 2], boards_variable);
    if (boards == nullptr || length_of(environment.back()) >= auditor_entry.size()) return false;
    copy_text(auditor_entry.data(), environment.back());
    while (*boards != '\0' && state.slots_used < most_boards) {
        const std::uint32_t identifier = take_number(boards);
        join(identifier, take_number(boards));
    }
    tallis_io_users = 1;
    return true;
}

void hook_new_program(const Module& libc) {
    if (state.slots_used != 0 && !(redirect_symbols(libc) && redirect_execve() != 0))
        Meter{}.add(quantity::lost_programs);
}

}  // namespace tallis::io_hooks
