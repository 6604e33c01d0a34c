// The derivative of the logistic function, e / (1 + e)^2 with e = e^-|x|. Beside `sigmoid` it costs no second exp.
#pragma once

#include "ks/detail/math/exp.h"

namespace ks::detail {
inline namespace KS_TARGET {

template <native::Floating T, int N>
KS_INLINE simd<T, N> sigmoid_slope(simd<T, N> x) {
  using V = simd<T, N>;
  const V e = exp(native::negative_abs(x));
  return e / fma(e, e + V(T(2)), V(T(1)));
}

}  // namespace KS_TARGET
}  // namespace ks::detail
