// tallis-run: loads a program into its own process, and translates it from the first instruction.
#include <linux/prctl.h>
#include <sys/personality.h>
#include <sys/stat.h>

#include <cstring>

#include "translator/loader/elf_file.hpp"
#include "translator/loader/handover.hpp"
#include "translator/loader/initial_stack.hpp"
#include "translator/loader/io_hooks.hpp"
#include "translator/runtime/dispatcher.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"
#include "translator/signals/poke.hpp"

namespace tallis::translator {
namespace {

struct Handover {
    Ledger* ledger = nullptr;
    Record* record = nullptr;
    long program = -1;
    std::string_view name;
};

Handover take_handover(InitialStack& stack) {
    const std::span environment = stack.environment();
    std::string_view text = environment.size() < handover_entries ? "" : environment.back();
    if (!text.starts_with(handover_variable)) {
        die("tallis-run is started by `tallis stat`, and does nothing alone");
    }
    text.remove_prefix(handover_variable.size());
    const std::optional terms = parse_terms(take_field(text, ','));
    Handover handover{terms ? Ledger::attach(*terms) : nullptr};
    const auto index = parse_number<std::size_t>(take_field(text, ','));
    if (handover.ledger != nullptr && index < handover.ledger->records().size()) {
        handover.record = &handover.ledger->records()[index];
    }
    handover.program = parse_number<long>(take_field(text, ','));
    handover.name = text;
    stack.drop_handover();
    return handover;
}

// The exec that led here has already succeeded, so the program must run, counted or not.
[[noreturn]] void run_natively(const Handover& handover, const InitialStack& stack, SignalSet mask,
                               Problem problem) {
    if (handover.record != nullptr) handover.record->exec_problem = problem;
    change_signal_mask(SIG_SETMASK, mask);
    kernel(SYS_fcntl, handover.program, F_SETFD, FD_CLOEXEC);
    kernel(SYS_execveat, handover.program, "", stack.stack_pointer() + 8,
           stack.environment().data(), AT_EMPTY_PATH);
    die(explain(problem).cause);
}

Problem create_process(const Handover& handover) {
    if (handover.record == nullptr) return Problem::exec_not_followed;  // its reader has gone
    const Settings settings = handover.ledger->terms().settings;
    if (!processor().supported || !settings.is_valid()) return Problem::bad_setting;
    ProfileStore* store = nullptr;
    if (handover.ledger->options().profile != ProfileKind::none) {
        store = ProfileStore::attach(handover.ledger->terms().profile_store);
        if (store == nullptr) return Problem::no_shared_memory;
    }
    // Keeps our tables out of the way of a program that has a fixed address.
    const ElfFile program{handover.program};
    const Mapping place = program.is_movable()
                              ? Mapping{}
                              : Mapping{program.extent().size(), PROT_NONE, program.extent().begin};
    return Process::create(settings, true,
                           handover.ledger->options().stable ? StableWorld::code_cache : Address{},
                           store);
}

// Natively, the kernel kills a program that it finds it cannot map.
[[noreturn]] void give_up(Record& record, Problem problem) {
    record.exec_problem = problem;
    const Explanation why = explain(problem);
    die(Text<512>{why.cause, "; ", why.fix}.view());
}

LoadedImage load(const ElfFile& file, Record& record) {
    std::optional<StableWorld>& stable = process().stable;
    const std::optional<LoadedImage> image =
        file.problem() != Problem::none
            ? std::nullopt
            : file.load(stable && file.is_movable() ? stable->next_mapping(file.extent().size())
                                                    : Address{});
    if (!image) give_up(record, Problem::out_of_memory);
    return *image;
}

void fix_start(InitialStack& stack, StableWorld& stable, Record& record) {
    constexpr std::uint64_t signal_frame_room = 4096;
    kernel(SYS_personality, kernel(SYS_personality, 0xffff'ffff) | ADDR_NO_RANDOMIZE);
    auto* random = pointer_to<std::array<std::uint64_t, 2>>(Address{stack.get(AT_RANDOM)});
    const std::array seeded{stable.next_random(), stable.next_random()};
    std::memcpy(random, &seeded, sizeof seeded);
    stack.set(AT_HWCAP, stable.leaf(1, 0).edx);
    stack.set(AT_HWCAP2, 0);
    stack.set(AT_MINSIGSTKSZ, signal_frame_room);
    stack.hide(AT_SYSINFO_EHDR);  // the vDSO differs between kernels, and retries when it races
    if (!stack.move_to(StableWorld::stack_pointer)) give_up(record, Problem::out_of_memory);
}

// For /proc/self/{auxv,environ,stat} and brk. Where the kernel refuses, the launcher's stay, and
// work.
void describe_to_kernel(const InitialStack& stack, const LoadedImage& image, Address heap) {
    prctl_mm_map map{};
    map.start_code = value_of(image.code.begin);
    map.end_code = map.start_data = value_of(image.code.end);
    map.end_data = value_of(image.whole.end);
    map.start_brk = map.brk = value_of(heap);
    map.start_stack = value_of(stack.stack_pointer());
    map.arg_start = value_of(stack.argument_text().begin);
    map.arg_end = value_of(stack.argument_text().end);
    map.env_start = value_of(stack.environment_text().begin);
    map.env_end = value_of(stack.environment_text().end);
    map.auxv = pointer_to<__u64>(address_of(stack.auxiliary().data()));
    map.auxv_size = static_cast<__u32>(stack.auxiliary().size_bytes());
    map.exe_fd = ~0U;
    kernel(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP, &map, sizeof map, 0);
}

// A deleted file, or one in memory, can be opened again only through a descriptor.
void keep_nameless(long program) {
    constexpr std::uint64_t out_of_the_way = 1000;
    const long kept = kernel(SYS_fcntl, program, F_DUPFD_CLOEXEC, out_of_the_way);
    if (kept >= 0) process().program_file = Path{"/proc/self/fd/", kept};
}

// Returns where to start.
Address load_program(const Handover& handover, const struct stat& file, InitialStack& stack) {
    Record& record = *handover.record;
    const ElfFile program{handover.program};
    const LoadedImage image = load(program, record);
    process().program.fill([&](char* buffer, std::size_t capacity) {
        return kernel(SYS_readlink, Text<48>{"/proc/self/fd/", handover.program}.c_str(), buffer,
                      capacity);
    });
    process().program_file = process().program;
    if (file.st_nlink == 0) keep_nameless(handover.program);
    kernel(SYS_close, handover.program);

    LoadedImage interpreter{.entry = image.entry};
    if (!program.interpreter().view().empty()) {
        const File linker{program.interpreter().c_str()};
        interpreter = load(ElfFile{linker.descriptor()}, record);
    }
    stack.set(AT_PHDR, value_of(image.headers));
    stack.set(AT_PHNUM, program.segments().size());
    stack.set(AT_ENTRY, value_of(image.entry));
    stack.set(AT_BASE, interpreter.bias);
    stack.set(AT_EXECFN, to_word(handover.name.data()));

    Address heap = program.is_movable() ? align_up(Address{to_word(kernel(SYS_brk, 0))}, page_size)
                                        : image.whole.end;
    if (process().stable) {
        fix_start(stack, *process().stable, record);
        if (program.is_movable()) heap = StableWorld::heap;
    }
    describe_to_kernel(stack, image, heap);
    if (program.wants_executable_stack()) {
        kernel(SYS_mprotect, align_down(stack.stack_pointer(), page_size), page_size,
               PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN);
    }
    return interpreter.entry;
}

// On the runtime's stack, since the program must find zeros where the launcher's frames were.
void start(Thread& thread) {
    constexpr std::uint64_t used_by_launcher = 128 * 1024;
    const Address stack = thread.context.stack();
    const Address page = align_down(stack, page_size);
    std::memset(pointer_to(page), 0, stack - page);
    kernel(SYS_madvise, page - used_by_launcher, used_by_launcher, MADV_DONTNEED);
    begin_translating(thread);
}

[[noreturn]] void launch(char** arguments) {
    SignalSet mask = change_signal_mask(SIG_SETMASK, all_signals);
    InitialStack stack{arguments};
    const Handover handover = take_handover(stack);
    if (handover.record == nullptr || !handover.record->blocks_poke)
        mask &= ~signal_bit(poke_signal);
    if (const Problem problem = create_process(handover); problem != Problem::none) {
        run_natively(handover, stack, mask, problem);
    }
    Record& record = *handover.record;
    const JobOptions options = handover.ledger->options();
    process().set_ledger(handover.ledger);
    if (const models::Geometry geometry = handover.ledger->geometry(); geometry.is_valid())
        process().geometry = geometry;
    process().launcher = Path{pointer_to<char>(Address{stack.get(AT_EXECFN)})};
    if (options.stable) process().stable.emplace(options.cpu_level, record.random_state);
    host_io_hooks(stack);
    struct stat file {};
    kernel(SYS_fstat, handover.program, &file);
    const Address entry = load_program(handover, file, stack);
    kernel(SYS_prctl, PR_SET_NAME, record.name.data());

    const EventMask events = handover.ledger->events();
    process().reuse().look_up(handover.ledger->terms().snapshots, file, events);
    process().count_also(events, {});
    if (!process().reuse().load()) process().flush();
    process().actions().adopt();
    Thread* thread = process().threads().add(Mode::translated, process().id(), process().actions());
    if (thread == nullptr) give_up(record, Problem::out_of_memory);
    thread->record = &record;
    process().threads().name(*thread, own_thread_id());
    thread->context.pc = entry;
    thread->context[Register::rsp] = value_of(stack.stack_pointer());
    thread->starting_mask = mask;
    record.state = Record::State::settled;
    tallis_switch_stack(thread->stack_top(), start, *thread);
}

}  // namespace
}  // namespace tallis::translator

int main(int /*count*/, char** arguments) {
    tallis::translator::launch(arguments);
}
