// The hyperbolic tangent.
#pragma once

#include "ks/detail/math/coefficients/tanh.h"
#include "ks/detail/math/exp_reduction.h"
#include "ks/detail/math/s_curve.h"

namespace ks::detail {
inline namespace KS_TARGET {

template <native::Floating T, int N>
KS_INLINE simd<T, N> tanh(simd<T, N> x) {
  using V = simd<T, N>;
  if constexpr (approx::kSuitsGradedPieces<N>) {
    return approx::graded_s_curve<coefficients::GradedTanh<T>>(x);
  } else if constexpr (approx::kSuitsRational<T, N>) {
    return approx::rational_s_curve<coefficients::RationalTanh<T>>(x);
  } else {
    const V e = approx::scaled_expm1(native::at_most(abs(x + x), V(approx::kExpSwampsOne<T>)), V(T(1)));
    return native::or_sign(e / (e + V(T(2))), x);
  }
}

}  // namespace KS_TARGET
}  // namespace ks::detail
