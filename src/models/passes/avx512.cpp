#include "models/passes/all.hpp"

constinit const tallis::models::Passes tallis::models::avx512_passes = all_passes;
