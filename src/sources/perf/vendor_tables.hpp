// The JSON event tables of Intel's perfmon repository and of the kernel's pmu-events folder.
#pragma once

#include <string>
#include <vector>

namespace tallis::sources::perf {

struct VendorEvent {
    std::string name;
    std::string description;
    std::string pmu;    // as Pmus::named takes it
    std::string terms;  // as Pmu::encode takes them
    std::string fault;  // if not empty, why it cannot be encoded
};

// With a mapfile.csv, the tables that it gives this processor; without, the folder's own JSON
// files. Throws Error.
std::vector<VendorEvent> read_vendor_tables(const std::string& folder, const std::string& identity);

}  // namespace tallis::sources::perf
