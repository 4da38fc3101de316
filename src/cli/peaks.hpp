// The most that one core of this machine computes and moves in a second.
#pragma once

#include "report/file/recording.hpp"

namespace tallis::cli {

// It takes about a second. The roofline has no kernels yet.
report::Roofline measure_peaks();

}  // namespace tallis::cli
