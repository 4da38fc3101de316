// The system sources and the GPU queries, on made-up trees of /proc and /sys, and the worked
// example.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <filesystem>
#include <thread>

#include "../../examples/source/load_source.hpp"
#include "core/description.hpp"
#include "hardware/scratch_tree.hpp"
#include "papi/devices.hpp"
#include "sources/system/system_session.hpp"
#include "sources/system/system_source.hpp"

namespace tallis::sources {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// One source on a tree of its own. A value is shown as its number, or as why it is incomplete.
struct Machine {
    explicit Machine(const system::Component& component, core::Target target = {})
        : source{component, tree.root()}, events{catalogue, {.target = std::move(target)}} {}

    void put(const std::string& path, const std::string& text) const {
        tree.write(path, text + '\n');
    }
    void start(const char* list) {
        events.add(list);
        events.start();
    }
    [[nodiscard]] std::vector<std::string> shown() const {
        std::vector<std::string> values;
        for (const core::Result& result : events.results()) {
            const Reading& reading = result.reading;
            values.push_back(reading.incomplete
                                 ? reading.missed
                                 : std::to_string(reading.value) + ' ' + reading.unit);
        }
        return values;
    }

    test::ScratchTree tree;
    SystemSource source;
    core::Catalogue catalogue{{&source}};
    core::EventSet events;
};

const std::string zones = "sys/class/powercap/intel-rapl:";

void add_zone(const Machine& machine, const std::string& zone, const char* name,
              const char* range = "262143328850") {
    machine.put(zones + zone + "/name", name);
    machine.put(zones + zone + "/max_energy_range_uj", range);
    machine.put(zones + zone + "/energy_uj", "1000");
}

TEST(SystemSources, OneWithoutDevicesIsOffAndSaysWhy) {
    for (const system::Component* component :
         {&system::io, &system::net, &system::stealtime, &system::rapl, &system::powercap,
          &system::coretemp, &system::infiniband}) {
        const Machine machine{*component};
        for (const std::string& name :
             {machine.catalogue.list().front().name, std::string{component->name} + ":::any"}) {
            const core::Description event = describe(machine.catalogue, name, {});
            EXPECT_EQ(event.refusal.value_or(core::Refusal{}).cause, component->absence.cause);
        }
    }
}

TEST(SystemSources, NetFindsAnInterfaceAmongHundredsAndMissesOneThatGoes) {
    Machine machine{system::net};
    const auto table = [&](const std::string& last_lines) {
        std::string text = "Inter-|   Receive   |  Transmit\n face |bytes    packets errs\n";
        for (int number = 0; number < 300; ++number)
            text += "veth" + std::to_string(number) + ": 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n";
        machine.put("proc/net/dev", text + last_lines);
    };
    table("  eth0:100 2 0 0 0 0 0 0 300 4 0 0 0 7 0 0\n   ib0: 50 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0");
    machine.start("eth0:rx:bytes,net:::eth0:tx:bytes,eth0:tx:colls,ib0:rx:bytes");
    table("  eth0:12345678901 9 0 0 0 0 0 0 350 5 0 0 0 9 0 0");
    EXPECT_THAT(machine.shown(),
                ElementsAre("12345678801 bytes", "50 bytes", "2 ", HasSubstr("device has gone")));
    table("  eth0: 5 9 0 0 0 0 0 0 351 5 0 0 0 9 0 0\n   ib0: 60 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0");
    EXPECT_THAT(machine.shown(),
                ElementsAre(HasSubstr("cleared"), "51 bytes", "2 ", HasSubstr("gone")));
    machine.events.reset();
    EXPECT_THAT(machine.shown(), ElementsAre("0 bytes", "0 bytes", "0 ", "0 bytes"));
}

TEST(SystemSources, StealTimeIsInMicrosecondsAndNumbersCpusFromOne) {
    Machine machine{system::stealtime};
    const std::string rest = "\nintr " + std::string(9000, '1');
    machine.put("proc/stat",
                "cpu  1 2 3 4 5 6 7 30 9 10\ncpu0 1 2 3 4 5 6 7 10 9 10\n"
                "cpu2 1 2 3 4 5 6 7 20 9 10" +
                    rest);
    machine.start("TOTAL,CPU1,CPU3");
    machine.put("proc/stat", "cpu  1 2 3 4 5 6 7 35 9 10\ncpu0 1 2 3 4 5 6 7 12 9 10" + rest);
    EXPECT_THAT(machine.shown(), ElementsAre("50000 us", "20000 us", HasSubstr("gone")));
}

TEST(SystemSources, RaplNamesPackagesByTheirNumberAndFollowsAWrap) {
    Machine machine{system::rapl};
    add_zone(machine, "0", "psys");
    add_zone(machine, "1", "package-0");
    add_zone(machine, "1:0", "core");
    add_zone(machine, "1:1", "dram");
    add_zone(machine, "2", "package-1-die-1");
    machine.put(zones + "1/energy_uj", "262143328000");
    machine.start(
        "PACKAGE_ENERGY:PACKAGE0,DRAM_ENERGY:PACKAGE0,PP0_ENERGY_CNT:PACKAGE0,"
        "PSYS_ENERGY:PACKAGE0,PACKAGE_ENERGY:PACKAGE1_DIE1");
    machine.put(zones + "1/energy_uj", "89");
    machine.put(zones + "1:1/energy_uj", "1007");
    machine.put(zones + "1:0/energy_uj", "62035");
    EXPECT_THAT(machine.shown(), ElementsAre("1000000 nJ", "7000 nJ", "1000 ", "0 nJ", "0 nJ"));
}

TEST(SystemSources, PowercapTellsALimitFromEnergy) {
    Machine machine{system::powercap};
    add_zone(machine, "0", "package-0");
    add_zone(machine, "0:0", "core");
    machine.put(zones + "0/constraint_0_power_limit_uw", "125000000");
    machine.start("ENERGY_UJ:ZONE0_SUBZONE0,POWER_LIMIT_A_UW:ZONE0");
    machine.put(zones + "0:0/energy_uj", "1500");
    EXPECT_THAT(machine.shown(), ElementsAre("500 uJ", "125000000 uW"));
    machine.events.reset();
    machine.events.stop();
    machine.put(zones + "0/constraint_0_power_limit_uw", "1");
    EXPECT_THAT(machine.shown(), ElementsAre("0 uJ", "125000000 uW"));
}

// At 500 W, this zone wraps around every 20 ms.
TEST(SystemSources, AGapInWhichEnergyMayHaveWrappedIsIncomplete) {
    Machine machine{system::powercap};
    add_zone(machine, "0", "package-0", "10000000");
    machine.start("ENERGY_UJ:ZONE0");
    std::this_thread::sleep_for(std::chrono::milliseconds{25});
    EXPECT_THAT(machine.shown(), ElementsAre(HasSubstr("wrapped around unseen")));
}

// And this one every 1.6 s.
TEST(SystemSources, ForACommandEnergyIsWatchedBetweenReads) {
    Machine machine{system::powercap, {.command = core::CommandOptions{}}};
    add_zone(machine, "0", "package-0", "799999999");
    machine.start("ENERGY_UJ:ZONE0");
    for (const char* energy : {"600001000", "400001000", "200001000"}) {
        machine.put(zones + "0/next", energy);
        const std::string folder = machine.tree.root() + '/' + zones;
        std::filesystem::rename(folder + "0/next", folder + "0/energy_uj");
        std::this_thread::sleep_for(std::chrono::milliseconds{900});
    }
    machine.events.stop();
    EXPECT_THAT(machine.shown(), ElementsAre("1800000000 uJ"));
}

TEST(SystemSources, AnOdometerAddsUpAnyStepsBelowItsModulus) {
    EXPECT_TRUE(rc::check([](const std::vector<std::uint16_t>& steps, std::uint16_t start) {
        const system::Probe probe{.modulus = 70'000, .fastest = 69'999};
        system::Odometer odometer;
        std::uint64_t total = 0;
        odometer.advance(probe, start, 1);
        for (const std::uint16_t step : steps)
            RC_ASSERT(!odometer.advance(probe, (start + (total += step)) % probe.modulus, 1));
        RC_ASSERT(odometer.total() == total);
    }));
}

TEST(SystemSources, SensorsAreLevelsButForEnergy) {
    Machine machine{system::coretemp};
    const std::string folder = "sys/class/hwmon/";
    machine.put(folder + "hwmon0/name", "coretemp");
    machine.put(folder + "hwmon0/temp2_label", "Core 0");
    machine.put(folder + "hwmon1/device/name", "old");
    for (const char* file :
         {"0/temp2_input", "0/temp2_max", "0/energy1_input", "1/device/fan1_input"})
        machine.put(folder + "hwmon" + file, "900");
    EXPECT_EQ(machine.source.discover().size(), 3U);
    EXPECT_THAT(describe(machine.catalogue, "hwmon0:temp2_input", {}).description,
                HasSubstr("Core 0"));
    machine.start("hwmon0:temp2_input,hwmon0:energy1_input,hwmon1:fan1_input");
    machine.put(folder + "hwmon0/temp2_input", "-1500");
    machine.put(folder + "hwmon0/energy1_input", "950");
    EXPECT_THAT(machine.shown(), ElementsAre("-1500 millidegrees C", "50 uJ", "900 RPM"));
    std::filesystem::remove_all(machine.tree.root() + '/' + folder + "hwmon1");
    EXPECT_THAT(machine.shown().back(), HasSubstr("device has gone"));
}

TEST(SystemSources, AnInfinibandCounterThatSticksIsIncomplete) {
    Machine machine{system::infiniband};
    const std::string port = "sys/class/infiniband/mlx5_0/ports/1/";
    for (const char* file : {"counters/port_xmit_data", "counters/link_downed",
                             "hw_counters/out_of_buffer", "hw_counters/lifespan"})
        machine.put(port + file, "10");
    machine.put(port + "counters/symbol_error", "N/A (no PMA)");
    EXPECT_TRUE(describe(machine.catalogue, "mlx5_0_1:symbol_error", {}).refusal);
    machine.start("mlx5_0_1_ext:port_xmit_data,mlx5_0_1:link_downed,mlx5_0_1_ext:out_of_buffer");
    machine.put(port + "counters/port_xmit_data", "5000000010");
    machine.put(port + "counters/link_downed", "255");
    EXPECT_THAT(machine.shown(), ElementsAre("5000000000 words", HasSubstr("largest value"), "0 "));
}

TEST(SystemSources, AnyTextGivesANumberThatIsInItOrNone) {
    const test::ScratchTree tree;
    const auto piece =
        rc::gen::element<std::string>("row", ":", " ", "\n", "-", "7", "0x", "\t", "\xff",
                                      std::string(2000, ' '), std::string(30, '9'));
    EXPECT_TRUE(rc::check([&] {
        std::string text;
        for (const std::string& part : *rc::gen::container<std::vector<std::string>>(piece))
            text += part;
        for (const char* file : {"proc/net/dev", "proc/stat"}) tree.write(file, text);
        for (const auto* component : {&system::net, &system::stealtime})
            component->find(tree.root());
        const system::Probe probe{.path = tree.root() + "/proc/stat", .row = "row", .column = 1};
        system::Raw value;
        RC_ASSERT(system::read_together({&probe, 1}, {&value, 1}) == 0);
        RC_ASSERT(!value ||
                  (text.find("row") != std::string::npos && text.find('7') != std::string::npos));
    }));
}

TEST(Gpus, AreReadFromTheCudaDriverAndFromTheKernel) {
    const papi::DeviceType cuda = papi::find_cuda_devices(FAKE_CUDA_DRIVER);
    ASSERT_EQ(cuda.devices.size(), 2U);
    EXPECT_EQ(cuda.devices[1].name, "GPU 1");
    EXPECT_EQ(cuda.devices[1].numbers.at(PAPI_DEV_ATTR__CUDA_UINT_WARP_SIZE), 32U);
    EXPECT_FALSE(cuda.devices[1].numbers.contains(PAPI_DEV_ATTR__CUDA_UINT_BLK_PER_SM));
    EXPECT_THAT(papi::find_cuda_devices("/no/such/driver").status, HasSubstr("no CUDA driver"));

    const test::ScratchTree tree;
    tree.write("0/properties", "cpu_cores_count 64\nsimd_count 0\n");
    tree.write("1/properties", "simd_count 440\nsimd_per_cu 4\ngfx_target_version 90010\n");
    const papi::DeviceType rocm = papi::find_rocm_devices(tree.root() + '/');
    ASSERT_EQ(rocm.devices.size(), 1U);
    EXPECT_EQ(rocm.devices[0].name, "gfx90a");
    EXPECT_EQ(rocm.devices[0].numbers.at(PAPI_DEV_ATTR__ROCM_UINT_CU_COUNT), 110U);
}

TEST(WorkedExample, CountsNewTasksAndShowsTheLoad) {
    const example::LoadSource source;
    const core::Catalogue catalogue{{&source}};
    core::EventSet events{catalogue};
    events.add("load:::tasks,load:::tasks-started");
    events.start();
    for (int round = 0; round < 3; ++round) std::thread{[] {}}.join();
    std::array<std::int64_t, 2> values{};
    EXPECT_EQ(events.read(values), nullptr);
    EXPECT_THAT(values, ElementsAre(testing::Ge(1), testing::Ge(3)));
    EXPECT_TRUE(describe(catalogue, "tasks:k", {}).refusal);
}

}  // namespace
}  // namespace tallis::sources
