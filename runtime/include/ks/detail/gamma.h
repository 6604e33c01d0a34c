// The logarithm of the gamma function, and its derivatives.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): lgamma_r, which unlike lgamma writes no global.
#endif

#include "ks/detail/scalar.h"

namespace ks::detail {
inline namespace KS_TARGET {

// The widest type that the processor has.
#ifdef __CUDA_ARCH__
using Extended = double;
#else
using Extended = long double;
#endif

template <Real T>
KS_HOST_DEVICE T lgamma(T x) {
#ifdef __CUDA_ARCH__
  return static_cast<T>(::lgamma(static_cast<double>(x)));
#else
  int sign = 0;
  return static_cast<T>(::lgamma_r(x, &sign));
#endif
}

// The nth derivative of cot(pi x), divided by pi^n. It is a polynomial in the cotangent c, as c' = -(1 + c^2).
KS_HOST_DEVICE inline Extended cotangent_derivative(Extended x, int order) {
  constexpr int kMostTerms = 66;
  constexpr auto kPi = static_cast<Extended>(3.14159265358979323846264338327950288L);
  Extended terms[kMostTerms + 1] = {0, 1};
  for (int step = 0; step < order && step + 2 < kMostTerms; ++step) {
    Extended next[kMostTerms + 1] = {};
    for (int power = 1; power <= step + 1; ++power) {
      next[power - 1] -= power * terms[power];
      next[power + 1] -= power * terms[power];
    }
    for (int power = 0; power <= kMostTerms; ++power) terms[power] = next[power];
  }
  const Extended c = 1 / ::tan(kPi * (x - ::round(x)));
  Extended value = 0;
  for (int power = order + 1 < kMostTerms ? order + 1 : kMostTerms; power >= 0; --power)
    value = value * c + terms[power];
  return value * ::pow(kPi, Extended(order + 1));
}

// Steps up by the recurrence until the asymptotic series is exact.
KS_HOST_DEVICE inline Extended polygamma_extended(Extended x, int order) {
  constexpr Extended kBernoulli[] = {Extended(1) / 6,  -Extended(1) / 30,     Extended(1) / 42, -Extended(1) / 30,
                                     Extended(5) / 66, -Extended(691) / 2730, Extended(7) / 6,  -Extended(3617) / 510};
  const Extended parity = order % 2 == 0 ? 1 : -1;
  Extended factorial = 1;
  for (int k = 2; k <= order; ++k) factorial *= k;
  Extended sum = 0;
  for (; x < 20 + order; x += 1) sum += factorial / ::pow(x, Extended(order + 1));
  const Extended power = ::pow(x, Extended(order));
  sum += (order == 0 ? -::log(x) : factorial / order / power) + factorial / (2 * power * x);
  Extended term = factorial * (order + 1) / (2 * power * x * x);
  for (int k = 1; const Extended bernoulli : kBernoulli) {
    sum += bernoulli * term;
    term *= (2 * k + order) * (2 * k + order + 1) / ((2 * k + 1) * (2 * k + 2) * x * x);
    ++k;
  }
  return -parity * sum;
}

// Negative arguments are reflected.
template <Real T>
KS_HOST_DEVICE T polygamma(T x, Int order) {
  const auto n = static_cast<int>(order);
  if (!(x < 0)) return static_cast<T>(polygamma_extended(x, n));
  if (x == floor(x)) return static_cast<T>(n % 2 == 0 ? __builtin_nan("") : __builtin_inf());
  return static_cast<T>((n % 2 == 0 ? 1 : -1) * polygamma_extended(1 - Extended(x), n) - cotangent_derivative(x, n));
}

}  // namespace KS_TARGET
}  // namespace ks::detail
