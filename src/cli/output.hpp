// Writes text in full, or says why it could not.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/descriptor.hpp"
#include "report/summary.hpp"

namespace tallis::cli {

// As JSON lines, as CSV, or else as a table.
std::string render(const report::Summary& summary, bool json,
                   const std::optional<std::string>& separator);

// These throw Error.
core::Descriptor open_output(const std::string& path, bool append);
void write_text(int descriptor, std::string_view text);

}  // namespace tallis::cli
