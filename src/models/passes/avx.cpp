#include "models/passes/all.hpp"

constinit const tallis::models::Passes tallis::models::avx_passes = all_passes;
