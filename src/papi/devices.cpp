// The device queries, which are PAPI's sysdetect component.
#include "papi/devices.hpp"

#include <algorithm>
#include <array>

#include "core/topology.hpp"
#include "papi/machine.hpp"

namespace tallis::papi {
namespace {

DeviceType find_processor() {
    const PAPI_hw_info_t& info = hardware_info();
    Device device{info.model_string};
    const auto set = [&](int attribute, int value) {
        device.numbers[static_cast<PAPI_dev_attr_e>(attribute)] = static_cast<unsigned>(value);
    };
    set(PAPI_DEV_ATTR__CPU_UINT_SOCKET_COUNT, info.sockets);
    set(PAPI_DEV_ATTR__CPU_UINT_NUMA_COUNT, info.nnodes);
    set(PAPI_DEV_ATTR__CPU_UINT_CORE_COUNT, info.cores);
    set(PAPI_DEV_ATTR__CPU_UINT_THREAD_COUNT, info.totalcpus);
    set(PAPI_DEV_ATTR__CPU_UINT_FAMILY, info.cpuid_family);
    set(PAPI_DEV_ATTR__CPU_UINT_MODEL, info.cpuid_model);
    set(PAPI_DEV_ATTR__CPU_UINT_STEPPING, info.cpuid_stepping);
    // Each property has four attributes: L1I, L1D, L2 and L3. A cache that is not there has zeros.
    for (int place = 0; place < 4; ++place) {
        PAPI_mh_cache_info_t found{};
        for (const auto& cache : info.mem_hierarchy.level[std::max(place - 1, 0)].cache)
            if ((cache.type & (place == 0 ? PAPI_MH_TYPE_INST : PAPI_MH_TYPE_DATA)) != 0)
                found = cache;
        set(PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_SIZE + place, found.size);
        set(PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_LINE_SIZE + place, found.line_size);
        set(PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_LINE_COUNT + place, found.num_lines);
        set(PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_ASSOC + place, found.associativity);
    }
    return {PAPI_DEV_TYPE_ID__CPU, info.vendor, info.vendor_string, devices_found, {device}};
}

// A handle is the address of one of these. Its devices are looked for when they are first asked
// about.
constexpr std::array<int, PAPI_DEV_TYPE_ID__MAX_NUM> handles{
    PAPI_DEV_TYPE_ENUM__CPU, PAPI_DEV_TYPE_ENUM__CUDA, PAPI_DEV_TYPE_ENUM__ROCM};
constinit thread_local std::size_t next_type = 0;

template <typename Find>
const DeviceType& once(Find find) {
    static const auto& type = *new DeviceType{find()};
    return type;
}

const DeviceType& type_at(const void* handle) {
    if (handle == &handles[PAPI_DEV_TYPE_ID__CPU]) return once([] { return find_processor(); });
    if (handle == &handles[PAPI_DEV_TYPE_ID__CUDA]) return once([] { return find_cuda_devices(); });
    require(handle == &handles[PAPI_DEV_TYPE_ID__ROCM], PAPI_EINVAL,
            "Fix: get the handle from PAPI_enum_dev_type.");
    return once([] { return find_rocm_devices(); });
}

// For these, the caller's number is that of a NUMA node or of a CPU, and not of a device.
unsigned numa_attribute(PAPI_dev_attr_e attribute, int number) {
    static const auto& nodes = *new auto(core::read_nodes());
    if (attribute == PAPI_DEV_ATTR__CPU_UINT_THR_NUMA_AFFINITY) {
        for (std::size_t node = 0; node < nodes.size(); ++node)
            if (std::ranges::binary_search(nodes[node].cpus, number))
                return static_cast<unsigned>(node);
        throw Failure{PAPI_EINVAL, "no CPU with that number is online."};
    }
    require(number >= 0 && number < std::ssize(nodes), PAPI_EINVAL, "there is no such NUMA node.");
    const core::Node& node = nodes[static_cast<std::size_t>(number)];
    return static_cast<unsigned>(
        attribute == PAPI_DEV_ATTR__CPU_UINT_THR_PER_NUMA ? node.cpus.size() : node.bytes >> 20U);
}

template <typename Type>
void give(void* place, Type value) {
    *static_cast<Type*>(place) = value;
}

void get_attribute(const DeviceType& type, int number, PAPI_dev_attr_e attribute, void* value) {
    if (type.id == PAPI_DEV_TYPE_ID__CPU && attribute >= PAPI_DEV_ATTR__CPU_UINT_NUMA_MEM_SIZE &&
        attribute <= PAPI_DEV_ATTR__CPU_UINT_THR_PER_NUMA)
        return give(value, numa_attribute(attribute, number));
    require(number >= 0 && number < std::ssize(type.devices), PAPI_EINVAL,
            "there is no such device.");
    const Device& device = type.devices[static_cast<std::size_t>(number)];
    constexpr std::array names{PAPI_DEV_ATTR__CPU_CHAR_NAME, PAPI_DEV_ATTR__CUDA_CHAR_DEVICE_NAME,
                               PAPI_DEV_ATTR__ROCM_CHAR_DEVICE_NAME};
    if (attribute == names.at(type.id)) return give(value, device.name.c_str());
    const auto found = device.numbers.find(attribute);
    require(found != device.numbers.end(), PAPI_ENOSUPP, "the device does not tell that.");
    if (attribute == PAPI_DEV_ATTR__CUDA_ULONG_UID || attribute == PAPI_DEV_ATTR__ROCM_ULONG_UID)
        return give(value, found->second);
    give(value, static_cast<unsigned>(found->second));
}

}  // namespace
}  // namespace tallis::papi

using namespace tallis::papi;

// As in PAPI, the library keeps the place, and starts again after it has reported the end.
TALLIS_GATE int PAPI_enum_dev_type(int modifier, void** handle) {
    return answered([=] {
        require(handle != nullptr && modifier >= 0 && modifier <= PAPI_DEV_TYPE_ENUM__ALL,
                PAPI_EINVAL);
        if (modifier == PAPI_DEV_TYPE_ENUM__FIRST) next_type = 0;
        while (modifier != PAPI_DEV_TYPE_ENUM__FIRST && next_type < handles.size() &&
               (handles.at(next_type) & modifier) == 0)
            ++next_type;
        if (next_type == handles.size()) {
            next_type = 0;
            throw Failure{PAPI_EINVAL, "there is no further type of device."};
        }
        *handle = const_cast<int*>(&handles.at(next_type++));
    });
}

TALLIS_GATE int PAPI_get_dev_type_attr(void* handle, PAPI_dev_type_attr_e attribute, void* value) {
    return answered([=] {
        require(value != nullptr, PAPI_EINVAL);
        const DeviceType& type = type_at(handle);
        switch (attribute) {
            case PAPI_DEV_TYPE_ATTR__INT_PAPI_ID: return give<int>(value, type.id);
            case PAPI_DEV_TYPE_ATTR__INT_VENDOR_ID: return give(value, type.vendor_id);
            case PAPI_DEV_TYPE_ATTR__CHAR_NAME: return give(value, type.vendor.c_str());
            case PAPI_DEV_TYPE_ATTR__INT_COUNT:
                return give(value, static_cast<int>(type.devices.size()));
            case PAPI_DEV_TYPE_ATTR__CHAR_STATUS: return give(value, type.status.c_str());
        }
        throw Failure{PAPI_ENOSUPP, "there is no such attribute."};
    });
}

TALLIS_GATE int PAPI_get_dev_attr(void* handle, int device, PAPI_dev_attr_e attribute,
                                  void* value) {
    return answered([=] {
        require(value != nullptr, PAPI_EINVAL);
        get_attribute(type_at(handle), device, attribute, value);
    });
}
