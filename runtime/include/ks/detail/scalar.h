// The scalar operations that are not C++ operators. None traps, whatever its operands.
#pragma once

#include <cstdint>

#include "ks/detail/element.h"
#include "ks/detail/target.h"

namespace ks::detail {

// These are in narrow.h, which only some programs need.
struct Float16;
struct BFloat16;

template <class T>
concept Narrow = __is_same(T, Float16) || __is_same(T, BFloat16);

inline namespace KS_TARGET {

template <class T>
concept Real = __is_same(T, float) || __is_same(T, double);

// Integers wrap.
KS_HOST_DEVICE constexpr Int add(Int a, Int b) {
  return static_cast<Int>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}
KS_HOST_DEVICE constexpr Int sub(Int a, Int b) {
  return static_cast<Int>(static_cast<std::uint64_t>(a) - static_cast<std::uint64_t>(b));
}
KS_HOST_DEVICE constexpr Int mul(Int a, Int b) {
  return static_cast<Int>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}
KS_HOST_DEVICE constexpr Int neg(Int a) { return sub(0, a); }
KS_HOST_DEVICE constexpr Int div(Int a, Int b) { return b == 0 ? 0 : b == -1 ? neg(a) : a / b; }
KS_HOST_DEVICE constexpr Int mod(Int a, Int b) { return b == 0 || b == -1 ? 0 : a % b; }
KS_HOST_DEVICE constexpr Int abs(Int a) { return a < 0 ? neg(a) : a; }
KS_HOST_DEVICE constexpr Int min(Int a, Int b) { return b < a ? b : a; }
KS_HOST_DEVICE constexpr Int max(Int a, Int b) { return b > a ? b : a; }
KS_HOST_DEVICE constexpr bool in_range(Int index, Int size) {
  return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(size);
}

// An element of a tensor. Any byte but zero is true, as it is for NumPy, PyTorch and C.
KS_HOST_DEVICE inline bool stored(const bool& element) { return reinterpret_cast<const unsigned char&>(element) != 0; }
template <class T>
KS_HOST_DEVICE const T& stored(const T& element) {
  return element;
}

// clang-format off
// Written so that the comparison is one instruction, and only the rare NaN takes a branch.
template <Real T> KS_HOST_DEVICE T or_nan(T x, T other) { return __builtin_expect(__builtin_isnan(other), 0) ? x + other : x; }
template <Real T> KS_HOST_DEVICE T min(T a, T b) { return or_nan(b < a ? b : a, b); }
template <Real T> KS_HOST_DEVICE T max(T a, T b) { return or_nan(b > a ? b : a, b); }
template <Real T> KS_HOST_DEVICE T sign(T x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
template <Real T> KS_HOST_DEVICE T guarded_mul(T a, T b) { return a == 0 ? 0 : a * b; }
template <Real T> KS_HOST_DEVICE T guarded_div(T a, T b) { return a == 0 ? 0 : a / b; }
template <Real T> KS_HOST_DEVICE Int to_int(T x) { return x >= T(-0x1p63) && x < T(0x1p63) ? static_cast<Int>(x) : 0; }

#define KS_FROM_LIBM(name, builtin) \
  KS_HOST_DEVICE inline float name(float x) { return __builtin_##builtin##f(x); } \
  KS_HOST_DEVICE inline double name(double x) { return __builtin_##builtin(x); }
KS_FROM_LIBM(abs, fabs) KS_FROM_LIBM(floor, floor) KS_FROM_LIBM(sqrt, sqrt)
KS_FROM_LIBM(exp, exp) KS_FROM_LIBM(expm1, expm1) KS_FROM_LIBM(log, log) KS_FROM_LIBM(log1p, log1p)
KS_FROM_LIBM(sin, sin) KS_FROM_LIBM(cos, cos) KS_FROM_LIBM(tan, tan)
KS_FROM_LIBM(asin, asin) KS_FROM_LIBM(acos, acos) KS_FROM_LIBM(atan, atan)
KS_FROM_LIBM(sinh, sinh) KS_FROM_LIBM(cosh, cosh) KS_FROM_LIBM(tanh, tanh)
KS_FROM_LIBM(erf, erf) KS_FROM_LIBM(erfc, erfc)
#undef KS_FROM_LIBM

KS_HOST_DEVICE inline float atan2(float y, float x) { return __builtin_atan2f(y, x); }
KS_HOST_DEVICE inline double atan2(double y, double x) { return __builtin_atan2(y, x); }
KS_HOST_DEVICE inline float fmod(float x, float y) { return __builtin_fmodf(x, y); }
KS_HOST_DEVICE inline double fmod(double x, double y) { return __builtin_fmod(x, y); }
KS_HOST_DEVICE inline float pow(float x, float y) { return __builtin_powf(x, y); }
KS_HOST_DEVICE inline double pow(double x, double y) { return __builtin_pow(x, y); }
// clang-format on

template <Real T>
KS_HOST_DEVICE T sigmoid(T x) {
  const T small = exp(-abs(x));
  return (x < 0 ? small : T(1)) / (1 + small);
}

template <Real T>
KS_HOST_DEVICE T sigmoid_slope(T x) {
  const T small = exp(-abs(x));
  return small / (1 + small * (2 + small));
}

// The slopes of `min` and its kin are 0 as often as not, so only the rare NaN takes a branch.
template <Real T>
KS_HOST_DEVICE T guarded_mul_both(T a, T b) {
  const T product = a * b + 0;
  return __builtin_expect(__builtin_isnan(product), 0) && (a == 0 || b == 0) ? 0 : product;
}

template <Real T>
KS_HOST_DEVICE T softplus(T x) {
  return max(x, T(0)) + log1p(exp(-abs(x)));
}

template <Real T>
KS_HOST_DEVICE T pow_int(T base, Int exponent) {
  // Each product adds up to half an ulp of a double, which is nothing to a float.
  constexpr Int kMostFactors = sizeof(T) == 4 ? 1024 : 7;
  if (exponent < (sizeof(T) == 4 ? -kMostFactors : 0) || exponent > kMostFactors) {
    const double magnitude = pow(abs(static_cast<double>(base)), static_cast<double>(exponent));
    return static_cast<T>(exponent % 2 == 0 ? magnitude : __builtin_copysign(magnitude, base));
  }
  double power = 1;
  double square = base;
  for (Int rest = abs(exponent); rest != 0; rest /= 2, square *= square) {
    if (rest % 2 != 0) power *= square;
  }
  return static_cast<T>(exponent < 0 ? 1 / power : power);
}

template <Real T>
KS_HOST_DEVICE T ranhash(Int seed) {
  std::uint64_t v = static_cast<std::uint64_t>(seed) * 3935559000370003845U + 2691343689449507681U;
  v ^= v >> 21;
  v ^= v << 37;
  v ^= v >> 4;
  v *= 4768777513237032717U;
  v ^= v << 20;
  v ^= v >> 41;
  v ^= v << 5;
  return static_cast<T>(static_cast<double>(v) * 0x1p-64);
}

// Philox4x32-10, with the seed as its key. The result is the top bits of one half of its output.
template <Real T>
KS_HOST_DEVICE T uniform(Int seed, Int counter, Int half) {
  using Word = std::uint32_t;
  Word key0 = static_cast<Word>(seed);
  Word key1 = static_cast<Word>(seed >> 32);
  Word a = static_cast<Word>(counter);
  Word b = static_cast<Word>(counter >> 32);
  Word c = 0;
  Word d = 0;
  for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9U, key1 += 0xBB67AE85U) {
    const std::uint64_t left = std::uint64_t{0xD2511F53U} * a;
    const std::uint64_t right = std::uint64_t{0xCD9E8D57U} * c;
    a = static_cast<Word>(right >> 32) ^ b ^ key0;
    b = static_cast<Word>(right);
    c = static_cast<Word>(left >> 32) ^ d ^ key1;
    d = static_cast<Word>(left);
  }
  const std::uint64_t bits = half == 0 ? std::uint64_t{a} << 32 | b : std::uint64_t{c} << 32 | d;
  return sizeof(T) == 4 ? static_cast<T>(static_cast<Int>(bits >> 40)) * T(0x1p-24)
                        : static_cast<T>(static_cast<Int>(bits >> 11)) * T(0x1p-53);
}

}  // namespace KS_TARGET
}  // namespace ks::detail
