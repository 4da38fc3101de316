#include "validate/kernels.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <cmath>

#include "core/event_name.hpp"

namespace tallis::validate {
namespace {

#if defined(__x86_64__)
constexpr bool on_x86 = true;
#else
constexpr bool on_x86 = false;
#endif

Kernel loop() {
    Kernel kernel{"loop", "300 million instructions, of which 100 million are branches",
                  tallis_kernel_loop, 100'000'000};
    return kernel.counts(3, {"instructions"})
        .counts(1, {"branches"})
        .counts(0, {"branch-misses"}, Nature::prediction)
        .counts(0, {"cache-references", "cache-misses"}, Nature::caches)
        .counts(0, {"task-clock", "cpu-clock"}, Nature::clock);
}

Kernel branches() {
    Kernel kernel{"branches", "a different number of each kind of branch", tallis_kernel_branches};
    return kernel.counts(24, {"instructions"})
        .counts(22, {"branches"})
        .counts(22, {"branch-loads"}, Nature::prediction)
        .counts(7, {"taken-branches", "conditional-branches"})
        .counts(3, {"not-taken-branches", "conditional-branches"})
        .counts(5, {"calls", "returns"})
        .counts(12, {"unconditional-branches"})
        .counts(4, {"indirect-branches"})
        .counts(0, {"fp-operations", "vector-instructions", "system-calls"});
}

Kernel memory() {
    Kernel kernel{.name = "memory",
                  .about = "loads and stores of several sizes",
                  .routine = tallis_kernel_memory,
                  .layout = Layout::ring,
                  .lines = 2};
    return kernel.counts(12, {"instructions"})
        .counts(6, {"loads", "loads-and-stores"})
        .counts(4, {"stores", "loads-and-stores"})
        .counts(10, {"l1-data-accesses"}, Nature::caches)
        .counts(41, {"load-bytes"})
        .counts(30, {"store-bytes"})
        .counts(0, {"atomic-instructions"});
}

// Its instruction takes more than a cycle, so that a mix-up with instructions shows.
Kernel chain() {
    Kernel kernel{"chain",
                  on_x86 ? "dependent multiplications, of 3 cycles each"
                         : "dependent shifted additions, of 2 cycles each",
                  tallis_kernel_chain, 10'000};
    return kernel.counts(1002, {"instructions"}).counts(on_x86 ? 3000 : 2000, {"cycles"});
}

Kernel coin() {
    Kernel kernel{"coin", "a branch on a random bit, which is mispredicted half the time",
                  tallis_kernel_coin};
    return kernel.counts(on_x86 ? 13 : 7, {"instructions"})
        .counts(0.5, {"branch-misses", "branch-load-misses", "conditional-branch-misses"},
                Nature::prediction)
        .counts(0, {"indirect-branch-misses", "return-misses"}, Nature::prediction);
}

#if defined(__x86_64__)

Kernel targets() {
    Kernel kernel{"targets", "a jump to a random one of two places, and a misdirected return",
                  tallis_kernel_targets};
    return kernel.counts(0.5, {"indirect-branch-misses", "branch-misses"}, Nature::prediction)
        .counts(1, {"return-misses", "branch-misses"}, Nature::prediction)
        .counts(0, {"conditional-branch-misses"}, Nature::prediction);
}

Kernel system() {
    Kernel kernel{.name = "system",
                  .about = "three atomic instructions and a system call",
                  .routine = tallis_kernel_system,
                  .iterations = 10'000,
                  .layout = Layout::ring,
                  .lines = 1};
    return kernel.counts(3, {"atomic-instructions"}).counts(1, {"system-calls"});
}

struct Arithmetic {
    std::string precision;
    std::string width;  // empty where no event tells it
    int lanes = 1;
    int repeats = 1;

    void add_to(Kernel& kernel, const std::string& operation, int instructions) const {
        std::vector<std::string> groups{"fp", operation, precision};
        if (!width.empty()) groups.push_back(precision + '-' + width);
        if (!width.empty() && lanes > 1) groups.push_back(precision + "-vector");
        const int count = instructions * repeats;
        for (const std::string& group : groups) {
            kernel.counts(count, {group + "-instructions"})
                .counts(count * lanes * (operation == "fma" ? 2 : 1), {group + "-operations"});
        }
        kernel.counts(lanes > 1 ? count : 0, {"vector-instructions"});
    }

    void add_mix_to(Kernel& kernel) const {
        add_to(kernel, "add", 4);
        add_to(kernel, "multiply", 3);
        add_to(kernel, "divide", 2);
        add_to(kernel, "square-root", 1);
        if (lanes > 1) add_to(kernel, "fma", 5);
    }
};

Kernel arithmetic(std::string_view name, std::string_view about, Routine* routine,
                  std::string_view obstacle = {}) {
    return {.name = name,
            .about = about,
            .routine = routine,
            .iterations = 100'000,
            .obstacle = obstacle};
}

Kernel with_both_precisions(Kernel kernel, int bits) {
    const std::string width = bits == 0 ? "scalar" : std::to_string(bits);
    Arithmetic{"single", width, std::max(bits / 32, 1)}.add_mix_to(kernel);
    Arithmetic{"double", width, std::max(bits / 64, 1), 2}.add_mix_to(kernel);
    return kernel;
}

bool has_half_precision() {
    std::array<unsigned, 4> leaf{};
    __get_cpuid_count(7, 0, leaf.data(), &leaf[1], &leaf[2], &leaf[3]);
    return __builtin_cpu_supports("avx512vl") && (leaf[3] >> 23U & 1U) != 0;
}

void add_arithmetic(std::vector<Kernel>& kernels, Way way) {
    const char* no_fma = __builtin_cpu_supports("fma") ? "" : "the processor lacks FMA";
    const char* no_512 = __builtin_cpu_supports("avx512f") ? "" : "the processor lacks AVX-512";
    const char* about = "floating-point arithmetic of each kind, on singles and doubles";
    kernels.push_back(with_both_precisions(arithmetic("scalar", about, tallis_kernel_scalar), 0));
    for (const auto& [kernel, bits] :
         {std::pair{arithmetic("128-bit", about, tallis_kernel_128, no_fma), 128},
          {arithmetic("256-bit", about, tallis_kernel_256, no_fma), 256},
          {arithmetic("512-bit", about, tallis_kernel_512, no_512), 512}})
        kernels.push_back(with_both_precisions(kernel, bits));
    // The PMU's FLOPs leave these out.
    if (way != Way::exact) return;
    kernels.push_back(arithmetic("x87", "x87 arithmetic of each kind", tallis_kernel_x87));
    Arithmetic{"x87"}.add_mix_to(kernels.back());
    kernels.push_back(arithmetic("half", "a scalar and a packed operation in half precision",
                                 tallis_kernel_half,
                                 has_half_precision() ? "" : "the processor lacks AVX512-FP16"));
    Arithmetic{"half"}.add_to(kernels.back(), "add", 1);
    Arithmetic{"half", "", 16}.add_to(kernels.back(), "multiply", 1);
}

#endif

}  // namespace

Kernel& Kernel::counts(double amount, std::initializer_list<std::string_view> events,
                       Nature nature) {
    for (const std::string_view event : events) {
        auto found = std::ranges::find(expectations, event, &Expectation::event);
        if (found == expectations.end())
            found = expectations.insert(found, {std::string{event}, 0, nature});
        found->count += std::llround(amount * static_cast<double>(iterations));
    }
    return *this;
}

const Expectation* Kernel::find(std::string_view event) const {
    const auto found = std::ranges::find_if(
        expectations, [&](const Expectation& one) { return core::same_name(one.event, event); });
    return found != expectations.end() ? &*found : nullptr;
}

std::vector<Kernel> kernels_for(Way way, const CacheSizes& caches) {
    std::vector<Kernel> kernels{loop(), branches(), memory(), coin()};
    // The cycle model is an estimate for whole programs, and follows no chain of dependences.
    if (way == Way::hardware) kernels.push_back(chain());
#if defined(__x86_64__)
    if (way == Way::modelled) kernels.push_back(targets());
    kernels.push_back(system());
    add_arithmetic(kernels, way);
#endif
    for (Kernel& kernel : cache_kernels_for(way, caches)) kernels.push_back(std::move(kernel));
    return kernels;
}

}  // namespace tallis::validate
