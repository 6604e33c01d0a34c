// What vector loops need beyond simd.h: the remaining operations, and memory access by offset and stride.
#pragma once

#include "ks/detail/scalar.h"
#include "ks/detail/simd.h"

namespace ks::detail {
inline namespace KS_TARGET {

template <int N>
KS_INLINE mask<N> in_range(simd<Int, N> index, simd<Int, N> size) {
  return (index >= simd<Int, N>(0)) & (index < size);
}

template <class T, int N>
KS_INLINE simd<T, N> guarded_mul_both(simd<T, N> a, simd<T, N> b) {
  return select(b == simd<T, N>(0), simd<T, N>(0), guarded_mul(a, b));
}

// sum + guarded_mul(a, b), as one masked operation.
template <class T, int N>
KS_INLINE simd<T, N> guarded_fma(simd<T, N> a, simd<T, N> b, simd<T, N> sum) {
  return select(a != simd<T, N>(0), fma(a, b, sum), sum);
}

template <class T, int N>
KS_INLINE T first_lane_of(simd<T, N> values, mask<N> lanes) {
  return values[first_lane(lanes) % N];
}

// FMA gives the exact remainder of a quotient that a T holds. Rounded, that quotient is right or one too large.
template <class T, int N>
simd<T, N> fmod(simd<T, N> x, simd<T, N> y) {
#ifdef KS_FMA
  using V = simd<T, N>;
  const V a = abs(x), b = abs(y), quotient = floor(a / b);
  const V rest = fma(-quotient, b, a);
  if (all((quotient < V(T(1ull << native::kMantissaBits<T>))) & (rest == rest)))
    return native::or_sign(select(rest < V(0), rest + b, abs(rest)), x);
#endif
  return map_lanes([](T dividend, T divisor) { return fmod(dividend, divisor); }, x, y);
}

// Repeated squaring would lose up to half an ulp for each factor, so each square keeps its rounding error beside it.
template <class T, int N>
simd<T, N> pow_int(simd<T, N> base, Int exponent) {
  const auto by_lane = [&] { return map_lanes([exponent](T x) { return pow_int(x, exponent); }, base); };
#ifdef KS_FMA
  using V = simd<T, N>;
  constexpr Int kLargestExponent = 1024;
  if (exponent == 0) return V(1);
  if (exponent < 0 || exponent > kLargestExponent) return by_lane();
  V power = base;
  V error(0);
  for (int bit = 62 - __builtin_clzll(static_cast<unsigned long long>(exponent)); bit >= 0; --bit) {
    const V square = rounded(power * power);
    error = fma(power + power, error, fma(power, power, -square));
    power = square;
    if ((exponent >> bit & 1) == 0) continue;
    const V product = rounded(power * base);
    error = fma(error, base, fma(power, base, -product));
    power = product;
  }
  // Past an overflow the error is NaN, and a zero must keep its sign.
  return select(abs(error) < abs(power), power + error, power);
#else
  return by_lane();
#endif
}

template <int N, class T, class Mask>
KS_INLINE void add_lanes(T* first, simd<T, N> values, Mask lanes) {
  store(first, load<N>(first, lanes) + values, lanes);
}

template <int N, class T, class Mask>
KS_INLINE void add_lanes_reversed(T* last, simd<T, N> values, Mask lanes) {
  store_reversed(last, load_reversed<N>(last, lanes) + values, lanes);
}

// The stride may be zero.
template <int N, class T, class Mask>
KS_INLINE void add_lanes_strided(T* first, Int stride, simd<T, N> values, Mask lanes) {
  scatter_add(first, iota<N>(0) * simd<Int, N>(stride), values, lanes);
}

// The element is never read, so it may lie anywhere.
template <class T>
KS_INLINE void prefetch(const T* first, Int offset) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(first) +
                                                   static_cast<std::uintptr_t>(offset) * sizeof(T)));
}

// Long bodies leave the hardware's own prefetching behind.
KS_INLINE void prefetch_after(const void* element) {
  constexpr Int kBytesAhead = 1024;
  prefetch(static_cast<const char*>(element), kBytesAhead);
}

// A sum of 32-bit vectors that keeps four digits over any number of terms: no running total takes more than a few
// hundred of them. Calling `carry` once for each step of the loop passes them up. A short loop touches only `low`.
template <class V>
struct Total {
  static constexpr Int kTerms = 256;

  V low = V(0);
  V middle;
  V high;

  KS_INLINE void carry(Int step) {
    if (__builtin_expect((step & (kTerms - 1)) != kTerms - 1, 1)) return;
    if (step < kTerms) middle = high = V(0);
    middle = middle + low;
    low = V(0);
    if ((step & (kTerms * kTerms - 1)) != kTerms * kTerms - 1) return;
    high = high + middle;
    middle = V(0);
  }
  KS_INLINE V sum(Int steps) const { return __builtin_expect(steps < kTerms, 1) ? low : low + middle + high; }
};

}  // namespace KS_TARGET
}  // namespace ks::detail
