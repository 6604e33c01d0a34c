#include "interp/special_functions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

namespace ksc::interp {
namespace {

// The spare digits absorb the rounding of the long sums below.
using Wide = long double;

// B2, B4, ...
constexpr Wide kBernoulli[] = {1.0L / 6,  -1.0L / 30,     1.0L / 42, -1.0L / 30,
                               5.0L / 66, -691.0L / 2730, 7.0L / 6,  -3617.0L / 510};

// Steps x up by the recurrence until the asymptotic series is accurate.
Wide polygamma_of_positive(Wide order, Wide x) {
  const Wide factorial = std::tgamma(order + 1);
  Wide total = 0;
  for (; x < 20 + 2 * order; ++x) total += factorial / std::pow(x, order + 1);
  total += order == 0 ? -std::log(x) : factorial / order / std::pow(x, order);
  total += factorial / 2 / std::pow(x, order + 1);
  Wide power = 2;
  for (const Wide bernoulli : kBernoulli) {
    total += bernoulli * std::tgamma(power + order) / std::tgamma(power + 1) / std::pow(x, power + order);
    power += 2;
  }
  return std::fmod(order, 2) == 0 ? -total : total;
}

// Each derivative of the cotangent c is a polynomial in c, since c' = -(1 + c^2).
Wide cotangent_derivative(std::int64_t order, Wide angle) {
  std::vector<Wide> coefficients = {0, 1};
  for (std::int64_t step = 0; step < order; ++step) {
    std::vector<Wide> next(coefficients.size() + 1);
    for (std::size_t power = 1; power < coefficients.size(); ++power) {
      const Wide term = static_cast<Wide>(power) * coefficients[power];
      next[power - 1] -= term;
      next[power + 1] -= term;
    }
    coefficients = std::move(next);
  }
  Wide total = 0;
  for (auto c = coefficients.rbegin(); c != coefficients.rend(); ++c) total = total / std::tan(angle) + *c;
  return total;
}

}  // namespace

double sigmoid(double x) {
  const double small = std::exp(-std::abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

double integer_power(double x, std::int64_t exponent) {
  // A large exponent loses its parity as a double.
  const double magnitude = std::pow(std::abs(x), static_cast<double>(exponent));
  return exponent % 2 == 0 ? magnitude : std::copysign(magnitude, x);
}

double polygamma(std::int64_t order, double x) {
  constexpr Wide kPi = std::numbers::pi_v<Wide>;
  const auto n = static_cast<Wide>(order);
  if (!(x < 0)) return static_cast<double>(polygamma_of_positive(n, x));
  // At a pole, an even order tends to opposite infinities from the two sides.
  const bool even = order % 2 == 0;
  if (x == std::floor(x)) return even ? std::nan("") : std::numeric_limits<double>::infinity();
  const Wide reflected = polygamma_of_positive(n, 1.0L - x);
  const Wide periodic = std::pow(kPi, n + 1) * cotangent_derivative(order, kPi * (x - std::round(x)));
  return static_cast<double>((even ? reflected : -reflected) - periodic);
}

}  // namespace ksc::interp
