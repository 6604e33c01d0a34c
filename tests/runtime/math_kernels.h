// The vector maths functions as loops over arrays, so that ordinary code can call those of any instruction set.
#pragma once

#include <cstdint>

#define KS_FOR_EACH_FUNCTION(X) \
  X(exp) X(expm1) X(log) X(log1p) X(erf) X(erfc) X(tanh) X(sigmoid) X(sigmoid_slope) X(softplus) X(sin) X(cos)

namespace ks::test {

template <class T>
using Kernel = void (*)(const T* x, T* y, std::int64_t size);

// In the order of KS_FOR_EACH_FUNCTION.
struct MathKernels {
  const char* instruction_set;
  const Kernel<float>* on_floats;
  const Kernel<double>* on_doubles;
};

}  // namespace ks::test
