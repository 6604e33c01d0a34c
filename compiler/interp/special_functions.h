// The mathematics that <cmath> lacks.
#pragma once

#include <cstdint>

namespace ksc::interp {

double sigmoid(double x);
double softplus(double x);
double integer_power(double x, std::int64_t exponent);
// That derivative of digamma; order 0 is digamma itself.
double polygamma(std::int64_t order, double x);

}  // namespace ksc::interp
