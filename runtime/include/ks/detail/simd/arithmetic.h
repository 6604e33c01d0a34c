// Arithmetic beyond the operators, with the language's rules for NaN and zero.
#pragma once

#include "ks/detail/rounded.h"
#include "ks/detail/simd/mask.h"
#include "ks/detail/simd/vector.h"
#include "ks/detail/simd/wide.h"
#include "ks/detail/simd/x86.h"

namespace ks::detail {
inline namespace KS_TARGET {
namespace native {

template <Floating T>
inline constexpr int kMantissaBits = sizeof(T) == 4 ? 23 : 52;

// The smaller of the two, or x if either is NaN.
template <Floating T, int N>
KS_INLINE simd<T, N> at_most(simd<T, N> x, simd<T, N> limit) {
#ifdef __SSE2__
  simd<T, N> result;
  KS_X86_BINARY(result, "min", limit, x)
  return result;
#else
  return select(limit < x, limit, x);
#endif
}

// The larger of the two, or x if either is NaN.
template <Floating T, int N>
KS_INLINE simd<T, N> at_least(simd<T, N> x, simd<T, N> limit) {
#ifdef __SSE2__
  simd<T, N> result;
  KS_X86_BINARY(result, "max", limit, x)
  return result;
#else
  return select(limit > x, limit, x);
#endif
}

// x, with its sign bit set wherever that of `source` is.
template <Floating T, int N>
KS_INLINE simd<T, N> or_sign(simd<T, N> x, simd<T, N> source) {
  return from_register<T, N>(bits(x) | (bits(source) & bits(simd<T, N>(T(-0.0)))));
}

// -|x|, in one operation.
template <Floating T, int N>
KS_INLINE simd<T, N> negative_abs(simd<T, N> x) {
  return or_sign(x, simd<T, N>(T(-1)));
}

}  // namespace native

// NaN if either is NaN. Of two zeros, the first.
template <class T, int N>
KS_INLINE simd<T, N> min(simd<T, N> a, simd<T, N> b) {
  if constexpr (native::Floating<T>) {
    return select(b == b, native::at_most(a, b), b);
  } else {
    return select(b < a, b, a);
  }
}

// NaN if either is NaN. Of two zeros, the first.
template <class T, int N>
KS_INLINE simd<T, N> max(simd<T, N> a, simd<T, N> b) {
  if constexpr (native::Floating<T>) {
    return select(b == b, native::at_least(a, b), b);
  } else {
    return select(b > a, b, a);
  }
}

template <class T, int N>
KS_INLINE simd<T, N> abs(simd<T, N> x) {
  if constexpr (native::Floating<T>) {
    return native::from_register<T, N>(native::bits(x) & ~native::bits(simd<T, N>(T(-0.0))));
  } else {
    return max(x, -x);
  }
}

// 1 or -1, except that zeros and NaN give themselves.
template <class T, int N>
KS_INLINE simd<T, N> sign(simd<T, N> x) {
  using V = simd<T, N>;
  return select(x > V(T(0)), V(T(1)), select(x < V(T(0)), V(T(-1)), x));
}

template <native::Floating T, int N>
KS_INLINE simd<T, N> floor(simd<T, N> x) {
  using V = simd<T, N>;
#ifdef __SSE4_1__
  constexpr int kDownQuietly = 9;
  V result;
#ifdef KS_AVX512
  KS_X86_UNARY_WITH_MODE(result, "rndscale", x, kDownQuietly)
#else
  KS_X86_UNARY_WITH_MODE(result, "round", x, kDownQuietly)
#endif
  return result;
#else
  // From `whole` up every float is an integer, so adding it rounds the fraction away.
  const V whole(T(1ull << native::kMantissaBits<T>));
  const V nearest = native::or_sign((abs(x) + whole) - whole, x);
  return select(abs(x) < whole, nearest - select(nearest > x, V(T(1)), V(T(0))), x);
#endif
}

template <native::Floating T, int N>
KS_INLINE simd<T, N> sqrt(simd<T, N> x) {
  simd<T, N> result = x;
#ifdef __SSE2__
  KS_X86_UNARY(result, "sqrt", x)
#else
  for (int lane = 0; lane < N; ++lane) result.raw[lane] = static_cast<T>(__builtin_sqrt(x[lane]));
#endif
  return result;
}

// a * b + c, rounded once where the hardware can, whatever -ffp-contract says.
template <native::Floating T, int N>
KS_INLINE simd<T, N> fma(simd<T, N> a, simd<T, N> b, simd<T, N> c) {
#ifdef __clang__
#pragma clang fp contract(on)
#endif
  using V = simd<T, N>;
#if defined(__clang__) || !defined(KS_FMA)
  return V(a.raw * b.raw + c.raw);
#elif defined(KS_AVX512)
  if constexpr (sizeof(T) == 4) {
    return V(__builtin_ia32_vfmaddps512_mask(a.raw, b.raw, c.raw, -1, native::kCurrentRounding));
  } else {
    return V(__builtin_ia32_vfmaddpd512_mask(a.raw, b.raw, c.raw, -1, native::kCurrentRounding));
  }
#elif defined(KS_AVX2)
  if constexpr (sizeof(T) == 4) {
    return V(__builtin_ia32_vfmaddps256(a.raw, b.raw, c.raw));
  } else {
    return V(__builtin_ia32_vfmaddpd256(a.raw, b.raw, c.raw));
  }
#else
  V fused = c;
  for (int lane = 0; lane < N; ++lane) {
    if constexpr (sizeof(T) == 4) {
      fused.raw[lane] = __builtin_fmaf(a[lane], b[lane], c[lane]);
    } else {
      fused.raw[lane] = __builtin_fma(a[lane], b[lane], c[lane]);
    }
  }
  return fused;
#endif
}

// a * b, except that a zero a gives 0 even beside an infinity or NaN.
template <native::Floating T, int N>
KS_INLINE simd<T, N> guarded_mul(simd<T, N> a, simd<T, N> b) {
  const simd<T, N> zero(T(0));
  return select(a != zero, a * b, zero);
}

// a / b, except that a zero a gives 0 even over zero or NaN.
template <native::Floating T, int N>
KS_INLINE simd<T, N> guarded_div(simd<T, N> a, simd<T, N> b) {
  const simd<T, N> zero(T(0));
  return select(a != zero, a / b, zero);
}

// Between std::int64_t and floats. Floats round toward zero; NaN and those out of range give the least integer.
template <class To, class From, int N>
KS_INLINE simd<To, N> convert(simd<From, N> x) {
  if constexpr (native::Floating<From> && !native::Floating<To>) {
    const simd<From, N> limit(From(0x1p63));
    x = select(abs(x) < limit, x, -limit);
  }
  if constexpr (native::Wide<From, N>) {
    using Half = native::Register<To, N / 2>;
    return simd<To, N>(
        native::shuffle<N, 0>(__builtin_convertvector(x.low.raw, Half), __builtin_convertvector(x.high.raw, Half)));
  } else if constexpr (native::Wide<To, N>) {
    using Half = simd<To, N / 2>;
    const auto low = native::shuffle<N / 2, 0>(x.raw, x.raw), high = native::shuffle<N / 2, N / 2>(x.raw, x.raw);
    return {Half(__builtin_convertvector(low, typename Half::Register)),
            Half(__builtin_convertvector(high, typename Half::Register))};
  } else {
    return simd<To, N>(__builtin_convertvector(x.raw, native::Register<To, N>));
  }
}

template <native::Floating T, int N>
KS_INLINE simd<T, N> rounded(simd<T, N> x) {
  return simd<T, N>(native::opaque(x.raw));
}

}  // namespace KS_TARGET
}  // namespace ks::detail
