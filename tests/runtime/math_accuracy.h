// Measures the vector maths functions against libm in a wider type.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/simd_sets.h"

namespace ks::test {

inline double promised_ulp(std::string_view function) { return function == "erfc" ? 5 : 4; }

template <class T>
using Wider = std::conditional_t<std::is_same_v<T, float>, double, long double>;

namespace reference {

using std::cos, std::erf, std::erfc, std::exp, std::expm1, std::log, std::log1p, std::sin, std::tanh;

template <class W>
W sigmoid(W x) {
  return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x));
}

template <class W>
W sigmoid_slope(W x) {
  return sigmoid(x) * sigmoid(-x);
}

template <class W>
W softplus(W x) {
  return x < 0 ? log1p(exp(x)) : x + log1p(exp(-x));
}

}  // namespace reference

// One function, with its kernel for each instruction set that this CPU has.
template <class T>
struct MathFunction {
  struct Version {
    const char* instruction_set;
    Kernel<T> kernel;
  };

  const char* name;
  Wider<T> (*exact)(Wider<T>);
  std::vector<Version> versions;
};

template <class T>
std::vector<MathFunction<T>> math_functions() {
#define KS_FUNCTION(name) {#name, [](Wider<T> x) { return reference::name(x); }, {}},
  std::vector<MathFunction<T>> functions = {KS_FOR_EACH_FUNCTION(KS_FUNCTION)};
  const auto add = [&](const MathKernels& set) {
    const auto* kernel = std::get<const Kernel<T>*>(std::pair{set.on_floats, set.on_doubles});
    for (auto& function : functions) function.versions.push_back({set.instruction_set, *kernel++});
  };
#define KS_ADD_SET(name, supported) \
  if (supported) add(name::kMathKernels);
  KS_FOR_EACH_SET(KS_ADD_SET)
  return functions;
}

// The distance between neighbouring values of T around `exact`.
template <class T>
Wider<T> ulp(Wider<T> exact) {
  using Limits = std::numeric_limits<T>;
  const int exponent = std::clamp(std::ilogb(exact), Limits::min_exponent - 1, Limits::max_exponent - 1);
  return std::ldexp(Wider<T>(Limits::epsilon()), exponent);
}

// In ulp. NaN, infinities, exact zeros and the sign are either right or infinitely wrong.
template <class T>
double ulp_error(T actual, Wider<T> exact) {
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  if (std::isnan(exact) || std::isnan(actual)) return std::isnan(exact) && std::isnan(actual) ? 0 : kWrong;
  if (std::signbit(actual) != std::signbit(exact)) return kWrong;
  if (exact == 0 || std::isinf(static_cast<T>(exact))) return actual == static_cast<T>(exact) ? 0 : kWrong;
  return static_cast<double>(std::abs(actual - exact) / ulp<T>(exact));
}

struct WorstCase {
  void consider(double new_error, double new_input) {
    if (new_error > error) *this = {new_error, new_input};
  }

  double error = 0;
  double input = 0;
};

// The worst case of each version of the function.
template <class T>
std::vector<WorstCase> measure(const MathFunction<T>& function, const std::vector<T>& inputs) {
  std::vector<Wider<T>> exact(inputs.size());
  std::transform(inputs.begin(), inputs.end(), exact.begin(), function.exact);
  std::vector<WorstCase> worst;
  std::vector<T> actual(inputs.size());
  for (const auto& version : function.versions) {
    version.kernel(inputs.data(), actual.data(), std::ssize(inputs));
    worst.emplace_back();
    for (std::size_t i = 0; i < inputs.size(); ++i) worst.back().consider(ulp_error(actual[i], exact[i]), inputs[i]);
  }
  return worst;
}

// A seeded mixture of the places where these functions are used, and of those where they are hard.
template <class T>
std::vector<T> sample_inputs(std::size_t count) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::mt19937_64 random(1);
  const auto within = [&](long double reach) { return reach * static_cast<std::int64_t>(random()) * 0x1p-63L; };
  const long double exp_range = -1.02L * std::log(static_cast<long double>(std::numeric_limits<T>::denorm_min()));
  std::vector<T> inputs;
  while (inputs.size() < count) {
    inputs.push_back(std::bit_cast<T>(static_cast<Bits>(random())));
    const long double any_scale = within(std::exp2(within(36)));
    const long double near_wave_zero = std::round(any_scale) * std::numbers::pi_v<long double> / 2;
    const long double near_unit = std::copysign(1.0L, within(1)) + within(std::exp2(within(12) - 12));
    for (const long double x :
         {within(1), within(4), within(24), within(exp_range), any_scale, near_wave_zero, near_unit}) {
      inputs.push_back(static_cast<T>(x));
    }
  }
  return inputs;
}

}  // namespace ks::test
