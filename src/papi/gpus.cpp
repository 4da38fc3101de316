// NVIDIA's and AMD's GPUs, for the device queries.
#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "core/own_io.hpp"
#include "core/text.hpp"
#include "papi/devices.hpp"

namespace tallis::papi {
namespace {

// Each of PAPI's attributes, and the driver's CUdevice_attribute.
constexpr std::array<std::pair<PAPI_dev_attr_e, int>, 19> cuda_attributes{{
    {PAPI_DEV_ATTR__CUDA_UINT_THR_PER_BLK, 1},     {PAPI_DEV_ATTR__CUDA_UINT_BLK_DIM_X, 2},
    {PAPI_DEV_ATTR__CUDA_UINT_BLK_DIM_Y, 3},       {PAPI_DEV_ATTR__CUDA_UINT_BLK_DIM_Z, 4},
    {PAPI_DEV_ATTR__CUDA_UINT_GRD_DIM_X, 5},       {PAPI_DEV_ATTR__CUDA_UINT_GRD_DIM_Y, 6},
    {PAPI_DEV_ATTR__CUDA_UINT_GRD_DIM_Z, 7},       {PAPI_DEV_ATTR__CUDA_UINT_SHM_PER_BLK, 8},
    {PAPI_DEV_ATTR__CUDA_UINT_WARP_SIZE, 10},      {PAPI_DEV_ATTR__CUDA_UINT_MEMCPY_OVERLAP, 15},
    {PAPI_DEV_ATTR__CUDA_UINT_SM_COUNT, 16},       {PAPI_DEV_ATTR__CUDA_UINT_MAP_HOST_MEM, 19},
    {PAPI_DEV_ATTR__CUDA_UINT_MULTI_KERNEL, 31},   {PAPI_DEV_ATTR__CUDA_UINT_UNIFIED_ADDR, 41},
    {PAPI_DEV_ATTR__CUDA_UINT_COMP_CAP_MAJOR, 75}, {PAPI_DEV_ATTR__CUDA_UINT_COMP_CAP_MINOR, 76},
    {PAPI_DEV_ATTR__CUDA_UINT_SHM_PER_SM, 81},     {PAPI_DEV_ATTR__CUDA_UINT_MANAGED_MEM, 83},
    {PAPI_DEV_ATTR__CUDA_UINT_BLK_PER_SM, 106},
}};

std::optional<Device> rocm_device_in(const std::string& node) {
    std::map<std::string, unsigned long, std::less<>> properties;
    const std::string text = core::text_in(node + "/properties");
    for (std::string_view line : core::data_lines(text)) {
        const std::string_view name = core::take_until(line, ' ');
        properties.emplace(name, core::parse_number(line).value_or(0));
    }
    const unsigned long simds = properties["simd_count"];
    const unsigned long per_unit = properties["simd_per_cu"];
    if (simds == 0 || per_unit == 0) return std::nullopt;  // a processor

    Device device{
        core::text_in(node + "/name"),
        {{PAPI_DEV_ATTR__ROCM_ULONG_UID, properties["unique_id"]},
         {PAPI_DEV_ATTR__ROCM_UINT_WAVEFRONT_SIZE, properties["wave_front_size"]},
         {PAPI_DEV_ATTR__ROCM_UINT_WAVE_PER_CU, properties["max_waves_per_simd"] * per_unit},
         {PAPI_DEV_ATTR__ROCM_UINT_SHM_PER_WG, properties["lds_size_in_kb"] * 1024},
         {PAPI_DEV_ATTR__ROCM_UINT_CU_COUNT, simds / per_unit},
         {PAPI_DEV_ATTR__ROCM_UINT_SIMD_PER_CU, per_unit}}};
    // 90010 is gfx90a.
    if (const unsigned long version = properties["gfx_target_version"]) {
        constexpr std::string_view digits = "0123456789abcdef";
        device.name = "gfx" + std::to_string(version / 10000) + digits[version / 100 % 100 % 16] +
                      digits[version % 100 % 16];
        device.numbers[PAPI_DEV_ATTR__ROCM_UINT_COMP_CAP_MAJOR] = version / 10000;
        device.numbers[PAPI_DEV_ATTR__ROCM_UINT_COMP_CAP_MINOR] = version / 100 % 100;
    }
    return device;
}

}  // namespace

DeviceType find_cuda_devices(const char* library) {
    DeviceType type{PAPI_DEV_TYPE_ID__CUDA, PAPI_VENDOR_UNKNOWN, "NVIDIA", devices_found};
    const core::OwnIo own;
    void* driver = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    // Each of the driver's functions returns 0 if it worked.
    const auto call = [driver]<typename... Arguments>(const char* name, Arguments... arguments) {
        const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name));
        return function != nullptr && function(arguments...) == 0;
    };
    int count = 0;
    if (driver == nullptr)
        type.status = "There is no CUDA driver";
    else if (!call("cuInit", 0U) || !call("cuDeviceGetCount", &count) || count == 0)
        type.status = "The CUDA driver finds no device";
    for (int index = 0; index < count; ++index) {
        Device& device = type.devices.emplace_back();
        int handle = 0;
        std::array<char, 256> name{};
        if (!call("cuDeviceGet", &handle, index)) continue;
        call("cuDeviceGetName", name.data(), static_cast<int>(name.size()) - 1, handle);
        device = {name.data(), {{PAPI_DEV_ATTR__CUDA_ULONG_UID, handle}}};
        for (const auto& [attribute, number] : cuda_attributes) {
            if (int value = 0; call("cuDeviceGetAttribute", &value, number, handle))
                device.numbers[attribute] = static_cast<unsigned long>(value);
        }
    }
    return type;
}

DeviceType find_rocm_devices(const std::string& folder) {
    DeviceType type{PAPI_DEV_TYPE_ID__ROCM, PAPI_VENDOR_AMD, "AMD/ATI", devices_found};
    std::vector<std::string> nodes = core::list_folder(folder);
    std::ranges::stable_sort(nodes, {}, &std::string::size);  // by number
    for (const std::string& node : nodes)
        if (std::optional<Device> device = rocm_device_in(folder + node))
            type.devices.push_back(std::move(*device));
    if (type.devices.empty()) type.status = "The kernel shows no AMD compute device";
    return type;
}

}  // namespace tallis::papi
