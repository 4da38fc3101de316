// The processors and GPUs that PAPI's device queries describe.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "papi/library.hpp"

namespace tallis::papi {

struct Device {
    std::string name;
    std::map<PAPI_dev_attr_e, unsigned long> numbers;  // those that are known
};

struct DeviceType {
    PAPI_dev_type_id_e id;
    int vendor_id;
    std::string vendor;
    std::string status;
    std::vector<Device> devices;
};

inline constexpr const char* devices_found = "Device Initialized";

// From the CUDA driver, which this loads and initialises.
DeviceType find_cuda_devices(const char* library = "libcuda.so.1");
// From the kernel's topology of AMD's compute devices.
DeviceType find_rocm_devices(const std::string& folder = "/sys/class/kfd/kfd/topology/nodes/");

}  // namespace tallis::papi
