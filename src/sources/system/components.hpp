// The sources that read the kernel's files: what each finds on a machine.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/refusal.hpp"
#include "sources/system/probe.hpp"

namespace tallis::sources::system {

struct Component {
    std::string_view name;
    std::string_view about;
    std::vector<Probe> (*find)(const std::string& root);
    core::Reason absence;        // if it finds nothing
    bool is_of_process = false;  // and not of the whole machine
    bool is_perturbable = true;
};

extern const Component io;
extern const Component net;
extern const Component stealtime;
extern const Component rapl;
extern const Component powercap;
extern const Component coretemp;
extern const Component infiniband;

}  // namespace tallis::sources::system
