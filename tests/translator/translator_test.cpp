// Properties of the translator's tables and parsers. tests/exact tries the whole from outside.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <iterator>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "translator/cache/block_table.hpp"
#include "translator/cache/marks.hpp"
#include "translator/decode/shape_cache.hpp"
#include "translator/loader/elf_file.hpp"
#include "translator/loader/script_line.hpp"
#include "translator/platform/memory_map.hpp"

namespace tallis::translator {
namespace {

class MemoryFile {
public:
    explicit MemoryFile(const std::string& bytes) : descriptor_{memfd_create("test", 0)} {
        EXPECT_EQ(write(descriptor_, bytes.data(), bytes.size()), bytes.size());
    }
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;
    ~MemoryFile() { close(descriptor_); }

    [[nodiscard]] int descriptor() const { return descriptor_; }
    [[nodiscard]] std::string path() const {
        return "/proc/self/fd/" + std::to_string(descriptor_);
    }

private:
    int descriptor_;
};

std::string contents_of(const std::string& path) {
    std::ifstream file{path};
    return {std::istreambuf_iterator<char>{file}, {}};
}

Plan plan_with_lanes(unsigned lanes) {
    Plan plan{Scheme::avx};
    plan.add(EventMask::range(Event::instructions, lanes));
    return plan;
}

auto facts_of(const Position& position) {
    const std::span amounts = position.pending.amounts();
    return std::tuple{value_of(position.pc),
                      static_cast<int>(position.stage),
                      position.stage == Stage::base_spilled ? static_cast<int>(position.base) : 0,
                      position.lent,
                      position.taken,
                      position.block,
                      position.lent_whole,
                      std::vector(amounts.begin(), amounts.end())};
}

RC_GTEST_PROP(Marks, GiveBackEveryPosition, ()) {
    const Plan plan = plan_with_lanes(*rc::gen::inRange(1U, unsigned{exact_event_count} + 1));
    const Position first{.pending = Tally{plan}};
    std::vector<std::uint8_t> stream(1U << 16U);
    MarkWriter writer{stream.data(), first};
    std::map<std::uint32_t, Position> written;
    Position position = first;
    std::uint32_t offset = 0;
    for (const std::uint8_t gap : *rc::gen::arbitrary<std::vector<std::uint8_t>>()) {
        if (*rc::gen::arbitrary<bool>())
            position.pc = Address{*rc::gen::arbitrary<std::uint64_t>()};
        position.stage =
            static_cast<Stage>(*rc::gen::inRange(0, static_cast<int>(Stage::resuming) + 1));
        position.base = static_cast<Register>(*rc::gen::inRange(0, 16));
        position.lent = *rc::gen::inRange<std::uint8_t>(0, all_lent + 1);
        position.block = *rc::gen::arbitrary<std::uint32_t>();
        position.taken = *rc::gen::arbitrary<std::uint16_t>();
        position.lent_whole = position.lent & *rc::gen::arbitrary<std::uint8_t>();
        position.pending[*rc::gen::inRange(0U, plan.lanes())] =
            *rc::gen::inRange(-1'000'000, 1'000'000);
        offset += 3U * gap;
        writer.write(offset, position);
        written[offset] = position;
    }
    for (const auto& [at, expected] : written) {
        Position found = first;
        replay_marks({stream.data(), writer.end()}, at + 2, found);
        RC_ASSERT(facts_of(found) == facts_of(expected));
    }
}

// Small steps, as copying and counting make them, have a shorter form.
RC_GTEST_PROP(Marks, GiveBackSmallSteps, ()) {
    const Plan plan = plan_with_lanes(*rc::gen::inRange(1U, 3U));
    const Position first{.pc = Address{0x1000}, .pending = Tally{plan}};
    std::vector<std::uint8_t> stream(1U << 12U);
    MarkWriter writer{stream.data(), first};
    std::map<std::uint32_t, Position> written;
    Position position = first;
    std::uint32_t offset = 0;
    for (int step = 0; step < 100; ++step) {
        const unsigned gap = *rc::gen::element(0U, 0U, 2U, 6U, 200U);
        position.pc = position.pc + *rc::gen::element(0U, 0U, 2U, 5U, gap);
        position.stage = *rc::gen::element(Stage::settled, Stage::copied, Stage::branched);
        position.pending[*rc::gen::inRange(0U, plan.lanes())] +=
            *rc::gen::element(0, 0, 0, 1, 15, 16, -1, -15, -16);
        writer.write(offset += gap, position);
        written[offset] = position;
    }
    for (const auto& [at, expected] : written) {
        Position found = first;
        const std::uint32_t reached = replay_marks({stream.data(), writer.end()}, at, found);
        RC_ASSERT(facts_of(found) == facts_of(expected));
        RC_ASSERT(found.stage != Stage::copied || reached == at);
    }
}

TEST(BlockTable, FindsEachBlockAndItsPotentialWhileItGrows) {
    const Plan plan = plan_with_lanes(3);
    BlockTable table;
    table.clear();
    const auto pc_of = [](std::uint64_t number) {
        return Address{number * 5 + (number % 3 << 40U)};
    };
    constexpr int count = 50'000;
    Tally tally{plan};
    for (int number = 0; number < count; ++number) {
        tally[2] = number % 200;
        table.find_or_add(pc_of(to_word(number)), BlockKind::direct, tally);
    }
    for (int number = 0; number < count; ++number) {
        const Address pc = pc_of(to_word(number));
        const Block* block = table.find(pc, BlockKind::direct);
        ASSERT_TRUE(block != nullptr && block->pc == pc);
        table.load_potential(*block, tally);
        ASSERT_EQ(tally[2], number % 200);
        ASSERT_EQ(table.find(pc, BlockKind::return_landing), nullptr);
        ASSERT_EQ(table.find(pc + 1, BlockKind::direct), nullptr);
    }
}

auto facts_of(const Instruction& instruction) {
    std::vector<std::pair<Event, int>> weights;
    for (const Weight weight : instruction.weights)
        weights.emplace_back(weight.event, weight.amount);
    return std::tuple{instruction.address,
                      instruction.target,
                      instruction.bytes,
                      instruction.length,
                      instruction.flow,
                      instruction.popped_bytes,
                      instruction.modrm_offset,
                      instruction.spare_base,
                      instruction.vectors_used,
                      instruction.vectors_written,
                      instruction.may_store,
                      instruction.operand.displacement,
                      weights};
}

// Each start is tried with several tails, so that a tail which matters would show.
TEST(ShapeCache, AgreesWithTheDecoderOnAnyBytes) {
    constexpr std::array<std::uint8_t, 10> likely{0x0f, 0x48, 0x4c, 0x66, 0xf3,
                                                  0xc4, 0xc5, 0x62, 0x05, 0x38};
    const DecodeNeeds needs{.events = exact_events, .low_vectors = true};
    ShapeCache cache;
    cache.clear();
    std::mt19937_64 random{1};
    std::array<std::uint8_t, 16> bytes{};
    int valid = 0;
    for (int round = 0; round < 100'000; ++round) {
        for (std::uint8_t& byte : std::span{bytes}.subspan(round % 8 == 0 ? 0 : 1 + random() % 6)) {
            byte = random() % 3 == 0 ? likely[random() % likely.size()]
                                     : static_cast<std::uint8_t>(random());
        }
        const Address address{random()};
        Instruction expected;
        Instruction found;
        decode(address, bytes, needs, expected);
        cache.decode(address, bytes, needs, found);
        ASSERT_TRUE(facts_of(found) == facts_of(expected)) << testing::PrintToString(bytes);
        valid += expected.flow == Flow::unknown ? 0 : 1;
    }
    EXPECT_GT(valid, 50'000);
}

// What the kernel makes of a script: the interpreter's output, or nothing if it refuses.
std::optional<std::string> run_script(const MemoryFile& script) {
    const MemoryFile output{""};
    const std::string path = script.path();
    const pid_t child = fork();
    if (child == 0) {
        dup2(output.descriptor(), STDOUT_FILENO);
        execl(path.c_str(), "script", nullptr);
        _exit(1);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return status == 0 ? std::optional{contents_of(output.path())} : std::nullopt;
}

RC_GTEST_PROP(ScriptLine, IsReadAsTheKernelReadsIt, ()) {
    const auto some_of = [](const std::vector<std::string>& pieces) {
        std::string text;
        for (int count = *rc::gen::inRange(0, 5); count > 0; --count)
            text += *rc::gen::elementOf(pieces);
        return text;
    };
    const std::string text = "#!" + some_of({" ", "\t", std::string(121, ' ')}) + "/bin/echo" +
                             some_of({" ", " ", "\t", "\n", "\r", "a", "b c", std::string(1, '\0'),
                                      " " + std::string(120, 'x')});
    const MemoryFile script{text};
    std::optional<std::string> expected;
    if (const auto line = parse_script_line(text); line && line->interpreter == "/bin/echo") {
        expected =
            (line->argument ? std::string{*line->argument} + " " : "") + script.path() + "\n";
    }
    RC_ASSERT(run_script(script).value_or("refused") == expected.value_or("refused"));
}

TEST(ElfFile, RefusesOrUnderstandsAnyDamagedHeader) {
    const std::string original = contents_of("/bin/true").substr(0, 1024);
    ASSERT_EQ(ElfFile{MemoryFile{original}.descriptor()}.problem(), Problem::none);
    std::mt19937 random{1};
    int refused = 0;
    constexpr int rounds = 3000;
    for (int round = 0; round < rounds; ++round) {
        std::string bytes = original.substr(0, round % 10 == 0 ? random() % 1024 : 1024);
        for (int damage = 0; damage < 4 && !bytes.empty(); ++damage) {
            bytes[random() % bytes.size()] = static_cast<char>(random());
        }
        const ElfFile file{MemoryFile{bytes}.descriptor()};
        if (file.problem() != Problem::none) {
            ++refused;
            ASSERT_TRUE(file.segments().empty());
        } else {
            ASSERT_LT(file.extent().begin, file.extent().end);
        }
    }
    EXPECT_TRUE(refused > rounds / 10 && refused < rounds * 9 / 10) << refused;
}

TEST(MemoryMap, ReadsLinesThatSpanItsBuffer) {
    std::string text;
    for (std::size_t index = 0; index < 300; ++index) {
        text += "1000-2000 r-xs 00000000 fe:00 " + std::to_string(index) + "    /a b" +
                std::string(index * 13, 'c') + "\n";
    }
    const MemoryFile file{text};
    MemoryMap map{file.path().c_str()};
    for (std::size_t index = 0; index < 300; ++index) {
        const MappedArea area = map.next().value_or(MappedArea{});
        ASSERT_TRUE(area.range.size() == 0x1000 && area.executable && area.shared &&
                    !area.writable);
        ASSERT_EQ(area.inode, index);
        ASSERT_EQ(area.name, "/a b" + std::string(index * 13, 'c'));
    }
    EXPECT_FALSE(map.next());
}

RC_GTEST_PROP(MemoryMap, TakesAnyLine, (const std::string& line)) {
    RC_ASSERT(std::string_view{line}.ends_with(parse_mapped_area(line).name));
}

}  // namespace
}  // namespace tallis::translator
