// Which processor this is, spelled as the vendors' event tables spell it.
#pragma once

#include <string>
#include <string_view>

namespace tallis::sources::perf {

// `GenuineIntel-6-55-4`: vendor, family, then model and stepping in hexadecimal. On Arm, the MIDR
// without its variant and revision: `0x00000000410fd0c0`.
std::string processor_identity();

// Whether a POSIX extended expression matches all of the identity, with or without its stepping.
bool processor_matches(std::string_view pattern, const std::string& identity);

}  // namespace tallis::sources::perf
