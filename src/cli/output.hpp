// Writes text in full, or says why it could not.
#pragma once

#include <string>
#include <string_view>

#include "core/descriptor.hpp"

namespace tallis::cli {

// These throw Error.
core::Descriptor open_output(const std::string& path, bool append);
void write_text(int descriptor, std::string_view text);

}  // namespace tallis::cli
