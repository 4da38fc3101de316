// The models alone, on made-up traces.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <tallis/types.hpp>

#include <algorithm>
#include <list>
#include <map>
#include <random>
#include <vector>

#include "models/core.hpp"
#include "models/geometry_text.hpp"

namespace tallis::models {
namespace {

using testing::HasSubstr;

constexpr Needs everything{true, true, true, true, true, true};

struct Step {
    Stretch stretch;
    std::vector<std::uint64_t> words;
};

std::vector<const Passes*> usable_passes() {
    std::vector usable{&avx_passes};
    if (__builtin_cpu_supports("avx2")) usable.push_back(&avx2_passes);
    if (__builtin_cpu_supports("avx512vl")) usable.push_back(&avx512_passes);
    return usable;
}

class Machine {
public:
    explicit Machine(const Geometry& geometry = {}, const Passes& passes = *usable_passes().back())
        : memory_(size_for(geometry) / sizeof(Column<0>) + 1),
          arena_{reinterpret_cast<std::byte*>(memory_.data())},
          core_{geometry, everything, passes, arena_} {}

    // In runs of at most `batch` steps. The last step only says where the others lead.
    Findings run(std::span<const Step> steps, std::size_t batch = 4000) {
        Findings sum{};
        for (; steps.size() > 1; steps = steps.subspan(std::min(batch, steps.size() - 1))) {
            std::vector<Stretch> table;
            std::vector<std::uint32_t> path;
            std::vector<std::uint64_t> words;
            for (const Step& step : steps.first(std::min(batch, steps.size() - 1))) {
                path.push_back(static_cast<std::uint32_t>(table.size()));
                table.push_back(step.stretch);
                table.back().add_words(step.words.size());
                words.insert(words.end(), step.words.begin(), step.words.end());
            }
            const Findings found = core_.run({table.data(), path.data(), path.size(), table.back(),
                                              steps[path.size()].stretch.start(), words});
            std::ranges::transform(sum, found, sum.begin(), std::plus{});
        }
        return sum;
    }

private:
    static std::size_t size_for(const Geometry& geometry) {
        Arena sizes{nullptr};
        const Core core{geometry, everything, avx_passes, sizes};
        return sizes.used();
    }

    std::vector<Column<0>> memory_;
    Arena arena_;
    Core core_;
};

// As simple as can be.
class ReferenceCache {
public:
    explicit ReferenceCache(Shape shape) : shape_{shape} {}

    bool misses(std::uint64_t line) {
        if (shape_.entries == 0) return true;
        std::list<std::uint64_t>& set = sets_[line % shape_.sets()];
        const bool missed = set.remove(line) == 0;
        set.push_front(line);
        if (set.size() > shape_.ways) set.pop_back();
        return missed;
    }

private:
    Shape shape_;
    std::map<std::uint64_t, std::list<std::uint64_t>> sets_;
};

Findings reference_misses(const Geometry& geometry, std::span<const Step> steps) {
    Findings found{};
    std::array first{ReferenceCache{geometry.l1d}, ReferenceCache{geometry.l1i}};
    std::array tlbs{ReferenceCache{geometry.dtlb}, ReferenceCache{geometry.itlb}};
    std::array lower{ReferenceCache{geometry.l2}, ReferenceCache{geometry.l3}};
    const auto touch = [&](Request request, std::uint64_t address, std::uint64_t size) {
        for (std::uint64_t page = address / 4096; page <= (address + size - 1) / 4096; ++page)
            found.at(std::size_t{tlb_load_miss} + request) += tlbs.at(request / 2).misses(page);
        for (std::uint64_t line = address / 64; line <= (address + size - 1) / 64; ++line) {
            bool missed = first.at(request / 2).misses(line);
            for (std::size_t level = 0; missed;
                 missed = level < 2 && lower.at(level++).misses(line))
                ++found.at(3 * level + request);
        }
    };
    for (const Step& step : steps.first(steps.size() - 1)) {
        touch(code, step.stretch.start(), step.stretch.size());
        for (const std::uint64_t word : step.words)
            touch(access::is_store(word) ? store : load, word & access::address_mask,
                  access::size_of(word));
    }
    return found;
}

Geometry random_geometry(std::mt19937_64& random) {
    const auto shape = [&](std::uint32_t most_sets) {
        const auto ways = static_cast<std::uint32_t>(1 + random() % (random() % 4 == 0 ? 40 : 12));
        return Shape{ways * static_cast<std::uint32_t>(1 + random() % most_sets), ways};
    };
    return {shape(8),  shape(8), random() % 4 == 0 ? Shape{} : shape(32),
            shape(64), shape(2), shape(2)};
}

std::vector<Step> random_steps(std::mt19937_64& random) {
    const auto address = [&] {
        return (1 + random() % 3) * 0x8'0000 + random() % (64U << random() % 12);
    };
    std::vector<Step> steps(1200);
    for (Step& step : steps) {
        const std::uint64_t start = address();
        const std::uint64_t bytes = 1 + random() % Stretch::most_bytes;
        step.stretch = Stretch(start, bytes, static_cast<Ending>(random() % 7));
        for (auto count = random() % 4; count > 0; --count) {
            const auto size =
                static_cast<unsigned>(1 + random() % (random() % 2 == 0 ? 8 : access::largest));
            step.words.push_back(access::word(address(), size, random() % 2 == 0));
        }
    }
    return steps;
}

// A walk over a few steps that mostly goes the same way, with long copies and gathers.
std::vector<Step> random_program(std::mt19937_64& random) {
    std::vector<Step> steps = random_steps(random);
    std::vector<Step> program(steps.begin(), steps.begin() + 40);
    for (std::size_t index = 1; index < program.size(); index += 2)
        program[index].stretch = Stretch(program[index - 1].stretch.end(), 9, Ending::conditional);
    program[7].words = {access::word(random() % 9000, access::repeat, true),
                        access::word(0x8'0000, 8, false), access::word(0x10'0020, 8, true)};
    program[9].words = {access::word(0x04'04'10, access::scatter, false),
                        access::word(0x18'0000, 4, false)};
    std::generate_n(std::back_inserter(program[9].words), access::index_words,
                    [&] { return random() & 0xfff'0000'0fff; });
    std::size_t place = 0;
    for (Step& step : steps) step = program[(place += random() % 16 == 0 ? 3 : 1) % program.size()];
    return steps;
}

RC_GTEST_PROP(Caches, MissAsAListOfLinesDoes, (std::uint32_t seed)) {
    std::mt19937_64 random{seed};
    const Geometry geometry = random_geometry(random);
    const std::vector<Step> steps = random_steps(random);
    const Findings expected = reference_misses(geometry, steps);
    for (const Passes* passes : usable_passes()) {
        Findings found = Machine{geometry, *passes}.run(steps, 1 + random() % steps.size());
        std::fill(found.begin() + code_fetch, found.end(), 0);
        RC_ASSERT(found == expected);
    }
}

RC_GTEST_PROP(Core, FindsTheSameOnAnyProcessorHoweverTheTraceIsDivided, (std::uint32_t seed)) {
    std::mt19937_64 random{seed};
    const Geometry geometry = random_geometry(random);
    const std::vector<Step> steps = random_program(random);
    const Findings whole = Machine{geometry}.run(steps);
    for (const Passes* passes : usable_passes())
        RC_ASSERT((Machine{geometry, *passes}.run(steps, 1 + random() % 40)) == whole);
}

TEST(Caches, ACopyTouchesEachOfItsLines) {
    const std::vector<Step> steps{
        {Stretch(4096, 2),
         {access::word(800, access::repeat, true), access::word(0x10'0000, 8, false),
          access::word(0x20'0020, 8, true)}},
        {}};
    const Findings found = Machine{}.run(steps);
    EXPECT_EQ(found[l1_load_miss], 100);
    EXPECT_EQ(found[l1_store_miss], 101);
    EXPECT_EQ(found[tlb_store_miss], 2);
}

TEST(Caches, TellApartArenasAtRoundAddresses) {
    std::vector<Step> steps;
    for (std::uint64_t arena = 0; arena < 1024; ++arena)
        steps.push_back({Stretch(4096, 2), {access::word(arena << 37U, 8, false)}});
    steps.emplace_back();
    EXPECT_EQ(Machine{}.run(steps)[l3_load_miss], 1024);
}

// A loop whose first branch follows `is_taken`. Returns the misses of a second, equal half.
template <typename Pattern>
std::uint64_t misses_once_learnt(Pattern is_taken) {
    Machine machine;
    std::uint64_t misses = 0;
    for (unsigned half = 0, round = 0; half < 2; ++half) {
        std::vector<Step> steps;
        for (; round < 6000 * (half + 1); ++round) {
            steps.push_back({Stretch(0x1000, 9, Ending::conditional)});
            if (!is_taken(round)) steps.push_back({Stretch(0x1009, 4)});
            steps.push_back({Stretch(0x100d, 5, Ending::conditional)});
        }
        steps.push_back(steps.front());
        misses = machine.run(steps)[conditional_miss];
    }
    return misses;
}

TEST(Predictor, LearnsPatternsWithinItsHistory) {
    for (const unsigned period : {1U, 2U, 3U, 8U, 20U, 30U})
        EXPECT_EQ(misses_once_learnt([&](unsigned round) { return round % period == 0; }), 0)
            << period;
    EXPECT_NEAR(double(misses_once_learnt([](unsigned round) { return round % 200 == 0; })), 30, 3);
}

TEST(Predictor, MissesHalfOfAChainOfChances) {
    std::mt19937 random{1};
    std::vector<Step> steps(40000);
    std::uint64_t start = 0x1000;
    for (Step& step : steps) {
        step.stretch = Stretch(start, 8, Ending::conditional);
        start = random() % 2 == 0 ? 0x1000 : start + 8;
    }
    EXPECT_NEAR(double(Machine{}.run(steps)[conditional_miss]), 20000, 600);
}

TEST(Predictor, TellsApartTargetsThatFallThroughToOneEnd) {
    std::vector<Step> steps;
    for (std::uint64_t round = 0; round < 2000; ++round) {
        steps.push_back({Stretch(0x1000, 7, Ending::indirect_jump)});
        steps.push_back({Stretch(0x2000 + round % 5, 9 - round % 5, Ending::jump)});
    }
    EXPECT_LT(Machine{}.run(steps)[indirect_miss], 60);
}

TEST(Predictor, MissesEveryReturnWithoutACall) {
    const std::vector<Step> steps(1001, {Stretch(0x1000, 7, Ending::near_return)});
    EXPECT_EQ(Machine{}.run(steps)[return_miss], 1000);
}

TEST(Predictor, GuessesTheLikelierSideOfChance) {
    std::mt19937 random{1};
    EXPECT_NEAR(double(misses_once_learnt([&](unsigned) { return random() % 2 == 0; })), 3000, 200);
    EXPECT_NEAR(double(misses_once_learnt([&](unsigned) { return random() % 10 == 0; })), 680, 130);
}

TEST(Predictor, LearnsAnInterpretersProgram) {
    std::vector<Step> steps;
    for (unsigned round = 0; round < 500; ++round) {
        for (const std::uint64_t handler : {1U, 2U, 1U, 3U, 3U, 4U, 1U, 2U, 5U}) {
            steps.push_back({Stretch(0x1000, 7, Ending::indirect_jump)});
            steps.push_back({Stretch(0x2000 + 22 * handler, 9, Ending::jump)});
        }
    }
    EXPECT_LT(Machine{}.run(steps)[indirect_miss], 60);
}

TEST(Predictor, ForgetsReturnsBeyondItsStack) {
    std::vector<Step> steps;
    for (std::uint64_t depth = 1; depth <= 50; ++depth)
        steps.push_back({Stretch(0x100 * depth, 5, Ending::call)});
    for (std::uint64_t depth = 51; depth >= 1; --depth)
        steps.push_back({Stretch(0x100 * depth + 5, 1, Ending::near_return)});
    EXPECT_EQ(Machine{}.run(steps)[return_miss], 50 - 32);
}

std::string refusal_of(std::string_view text) {
    try {
        return "accepted " + to_text(parse_geometry(text, "--caches", {}));
    } catch (const Error& error) {
        return error.what();
    }
}

TEST(GeometryText, TakesListsAsPeopleTypeThem) {
    const Geometry expected{.l1d{768, 12}, .l2{}, .l3{524288, 16}};
    for (const char* text :
         {"l1d=48K:12,l2=none,l3=32M:16", "fixed,l3=32768k:16,l2=NONE,L1D=49152:12",
          "\xef\xbb\xbf l1d = 48 KiB : 12 ,, l2 = none,\r\nl3=32MB:16,\r\n"})
        EXPECT_EQ(parse_geometry(text, "", {}), expected) << text;
    EXPECT_EQ(parse_geometry("", "", expected), expected);
    EXPECT_EQ(to_text({}), "l1i=32K:8,l1d=32K:8,l2=256K:8,l3=8M:16,itlb=1024:8,dtlb=1024:8");
}

TEST(GeometryText, NamesWhatIsWrong) {
    EXPECT_THAT(refusal_of("l4=1M:8"), HasSubstr("--caches holds 'l4=1M:8', but there is no such"));
    EXPECT_THAT(refusal_of("l1d=32K"), HasSubstr("a number of ways"));
    EXPECT_THAT(refusal_of("l1d=none"), HasSubstr("needs a size"));
    EXPECT_THAT(refusal_of("l1d=32K:7,l2=1M:8"), HasSubstr("'l1d=32K:7', but l1d must be whole"));
    EXPECT_THAT(refusal_of("l3=100G:16"), HasSubstr("at most 67108864 lines"));
}

RC_GTEST_PROP(GeometryText, ReadsWhatItWritesAndRefusesOrAcceptsAnyEdit,
              (std::uint32_t seed, const std::string& noise)) {
    std::mt19937_64 random{seed};
    const Geometry geometry = random_geometry(random);
    std::string text = to_text(geometry);
    RC_ASSERT(parse_geometry(text, "", {}) == geometry);
    text.replace(random() % text.size(), random() % 3, noise.substr(0, random() % 3));
    if (refusal_of(text).starts_with("accepted"))
        RC_ASSERT(parse_geometry(text, "", {}).is_valid());
}

TEST(GeometryText, AMachineWithTwoLevelsHasNoMiddleOne) {
    using core::Holds;
    const Geometry found = geometry_of({.caches{{1, Holds::data, 49152, 64, 12},
                                                {1, Holds::instructions, 65536, 64, 0},
                                                {2, Holds::both, 2 << 20, 64, 16}}});
    EXPECT_EQ(found, (Geometry{.l1d{768, 12}, .l2{}, .l3{32768, 16}}));
}

}  // namespace
}  // namespace tallis::models
