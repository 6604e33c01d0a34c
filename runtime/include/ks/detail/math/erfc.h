// 1 - erf x, as e^(-x^2) times a function that falls only as 1 / x.
#pragma once

#include "ks/detail/math/coefficients/erfc.h"
#include "ks/detail/math/exp.h"
#include "ks/detail/math/s_curve.h"

namespace ks::detail {
inline namespace KS_TARGET {
namespace approx {

// What the rounding of `square` took from a^2.
template <class T, int N>
KS_INLINE simd<T, N> error_of_square(simd<T, N> a, simd<T, N> square) {
#ifdef KS_FMA
  return fma(a, a, -square);
#else
  constexpr int kDropped = native::kMantissaBits<T> / 2 + 1;
  const simd<T, N> high = native::from_register<T, N>(native::bits(a) >> kDropped << kDropped);
  return (high * high - square) + (a - high) * (a + high);
#endif
}

// e^(a^2) erfc a. Its pieces widen with 1 + a, whose leading bits number them.
template <class T, int N>
KS_INLINE simd<T, N> scaled_erfc_by_pieces(simd<T, N> a) {
  constexpr int kDropped = native::kMantissaBits<T> - 3;
  const simd<T, N> one(T(1));
  const auto index = ((native::bits(a + one) >> (kDropped - 1)) + 1) >> 1;
  const simd<T, N> centre = native::from_register<T, N>(index << kDropped) - one;
  return piecewise(a - centre, native::from_register<T, N>(index), coefficients::ErfcPieces<T>::kCoefficients);
}

}  // namespace approx

template <native::Floating T, int N>
KS_INLINE simd<T, N> erfc(simd<T, N> x) {
  using V = simd<T, N>;
  using Coefficients = coefficients::ErfcCoefficients<T>;
  const V one(T(1));
  const V a = native::at_most(abs(x), V(Coefficients::kLimit));
  const V square = rounded(a * a), e = exp(-square);
  const V correction = -approx::error_of_square(a, square);
  V tail;
  if constexpr (approx::kSuitsGradedPieces<N>) {
    const V scaled = approx::scaled_erfc_by_pieces(a);
    tail = e * fma(scaled, correction, scaled);
  } else {
    const V u = a / (a + V(Coefficients::kCentre));
    const V p = u * approx::polynomial(fma(u, V(T(2)), -one), Coefficients::kScaled);
    // e (1 + p) / (1 + 2 a).
    tail = fma(e, fma(one + p, correction, p), e) / fma(a, V(T(2)), one);
  }
  return select(x < V(T(0)), V(T(2)) - tail, tail);
}

}  // namespace KS_TARGET
}  // namespace ks::detail
