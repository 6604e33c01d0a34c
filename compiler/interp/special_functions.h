// The mathematics that <cmath> lacks.
#pragma once

#include <cstdint>

namespace ksc::interp {

double sigmoid(double x);
double softplus(double x);
double integer_power(double x, std::int64_t exponent);
// That derivative of digamma; order 0 is digamma itself.
double polygamma(std::int64_t order, double x);
double random_hash(std::int64_t seed);
// In [0, 1), with that many bits of one half of Philox4x32-10's output.
double random_uniform(std::int64_t seed, std::int64_t counter, std::int64_t half, int bits);

}  // namespace ksc::interp
