// The generators behind `$ranhashdoub` and `$uniform`. Neither has a state.
#pragma once

#include <cstdint>

namespace ksc::interp {

double random_hash(std::int64_t seed);
// In [0, 1), with that many bits of one half of Philox4x32-10's output.
double random_uniform(std::int64_t seed, std::int64_t counter, std::int64_t half, int bits);

}  // namespace ksc::interp
