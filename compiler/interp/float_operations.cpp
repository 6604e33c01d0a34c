#include "interp/float_operations.h"

#include <cmath>
#include <numbers>

#include "interp/integer_operations.h"
#include "interp/special_functions.h"

namespace ksc::interp {
namespace {

using In = const FloatOperation::Operands&;
using At = const FloatOperation::Point&;
using Flow = FloatOperation::Contribution;

Term constant(const Term& beside, double number) {
  return {beside.context, beside.culprit, Datum::floating(beside.context.to_float(number))};
}

Term operator+(const Term& a, const Term& b) { return compute(kAdd, a, b.value); }
Term operator*(const Term& a, const Term& b) { return compute(kMul, a, b.value); }
Term operator/(const Term& a, const Term& b) { return compute(kDiv, a, b.value); }
Term operator-(const Term& a) { return compute(kNeg, a); }
Term operator+(double a, const Term& b) { return constant(b, a) + b; }
Term operator*(double a, const Term& b) { return constant(b, a) * b; }
Term guarded(const Term& a, const Term& b) { return compute(kGuardedMul, a, b.value); }

Flow negated(At p) { return -p.d; }

// Slopes that are operations of their own, since their formulas would lose digits if differentiated as they stand.
double evaluate_sigmoid_slope(In v) { return sigmoid(v.x) * sigmoid(-v.x); }
Flow sigmoid_slope_by_x(At p) { return -p.d * (p.result * compute(kTanh, 0.5 * p.x)); }
const FloatOperation kSigmoidSlope = {"sigmoid", evaluate_sigmoid_slope, sigmoid_slope_by_x};

double evaluate_erf_slope(In v) { return 2 * std::numbers::inv_sqrtpi * std::exp(-v.x * v.x); }
Flow erf_slope_by_x(At p) { return p.d * (-2 * guarded(p.result, p.x)); }
const FloatOperation kErfSlope = {"erf", evaluate_erf_slope, erf_slope_by_x};

double evaluate_asin_slope(In v) { return 1 / std::sqrt((1 - v.x) * (1 + v.x)); }
Flow asin_slope_by_x(At p) { return p.d * (p.x * p.result * p.result * p.result); }
const FloatOperation kAsinSlope = {"asin", evaluate_asin_slope, asin_slope_by_x};

// d times x / (x^2 + y^2), with no square that could leave the range.
Flow over_square_norm(const Term& d, const Term& x, const Term& y) {
  const Term scale = constant(x, std::fmax(std::abs(x.value.number()), std::abs(y.value.number())));
  if (std::isinf(scale.value.number()) && !std::isunordered(x.value.number(), y.value.number())) return {};
  const Term a = x / scale;
  const Term b = y / scale;
  return d * (a / (a * a + b * b)) / scale;
}

// A divisor in the outer half of the range is scaled first, or d over it, or over its square, could leave the range on
// the way to a result that fits.
Flow div_by_divisor(At p) {
  const double far = p.d.context.options.float_bits == 32 ? 0x1p62 : 0x1p510;
  const double size = std::abs(p.y.value.number());
  const double scale = size < 1 / far ? far : size > far ? 1 / far : 1;
  return -scale * (p.d / (scale * p.y) * p.result);
}

Flow mod_by_divisor(At p) {
  return -std::round((p.x.value.number() - p.result.value.number()) / p.y.value.number()) * p.d;
}

// For min and max: all to the operand that is the result, and half to each at a tie.
Flow share_of(const Term& operand, At p) {
  if (p.x.value.number() == p.y.value.number()) return 0.5 * p.d;
  const double number = operand.value.number();
  return number == p.result.value.number() || std::isnan(number) ? Flow(p.d) : Flow();
}
Flow share_of_x(At p) { return share_of(p.x, p); }
Flow share_of_y(At p) { return share_of(p.y, p); }

Flow abs_by_x(At p) {
  const double x = p.x.value.number();
  if (x == 0) return {};
  return std::isnan(x) ? p.x * p.d : x < 0 ? -p.d : p.d;
}

Flow pow_by_base(At p) {
  const double x = p.x.value.number();
  const double y = p.y.value.number();
  if (y == 0 && x == 0) return {};
  const Term lower = -1 + p.y;
  const bool is_exact = y - lower.value.number() == 1 && (1 + lower).value.number() == y;
  if (!is_exact && x != 0 && std::isfinite(x)) return guarded(p.y * p.result / p.x, p.d);
  return guarded(guarded(p.y, compute(kPow, p.x, lower.value)), p.d);
}

Flow pow_by_exponent(At p) {
  const double x = p.x.value.number();
  const double y = p.y.value.number();
  if (x == 0 && y > 1) return {};
  return guarded(guarded(p.result, compute(kLog, p.x)), p.d);
}

Flow pow_integer_by_base(At p) {
  const std::int64_t n = p.y.value.integer();
  if (n == 0) return {};
  return static_cast<double>(n) * compute(kPowInteger, p.x, Datum::integer(integers::subtract(n, 1))) * p.d;
}

}  // namespace

// clang-format off
const FloatOperation
  kSub = {"sub", [](In v) { return v.x - v.y; }, unchanged, negated},
  kMul = {"mul", [](In v) { return v.x * v.y; }, [](At p) -> Flow { return p.d * p.y; },
                                                 [](At p) -> Flow { return p.d * p.x; }},
  kDiv = {"div", [](In v) { return v.x / v.y; }, [](At p) -> Flow { return p.d / p.y; }, div_by_divisor},
  kMod = {"mod", [](In v) { return std::fmod(v.x, v.y); }, unchanged, mod_by_divisor},
  kMin = {"min", [](In v) { return v.x <= v.y || std::isnan(v.x) ? v.x : v.y; }, share_of_x, share_of_y},
  kMax = {"max", [](In v) { return v.x >= v.y || std::isnan(v.x) ? v.x : v.y; }, share_of_x, share_of_y},
  kGuardedMul = {"mul", [](In v) { return v.x == 0 ? 0 : v.x * v.y; },
                 [](At p) -> Flow { return guarded(p.d, p.y); },
                 [](At p) -> Flow { return guarded(p.x, p.d); }},
  kCover = {"cover", [](In v) { return v.x; }, unchanged,
            [](At p) -> Flow { return compute(kCover, constant(p.d, 0), p.d.value); }},
  kPow = {"pow", [](In v) { return std::pow(v.x, v.y); }, pow_by_base, pow_by_exponent},
  kPowInteger = {"pow", [](In v) { return integer_power(v.x, v.n); }, pow_integer_by_base},
  kAtan2 = {"atan2", [](In v) { return std::atan2(v.x, v.y); },
            [](At p) { return over_square_norm(p.d, p.y, p.x); }, [](At p) { return over_square_norm(-p.d, p.x, p.y); }},
  kDigamma = {"digamma", [](In v) { return polygamma(v.n, v.x); },
              [](At p) -> Flow { return p.d * compute(kDigamma, p.x, Datum::integer(p.y.value.integer() + 1)); }},

  kNeg      = {"neg",      [](In v) { return -v.x; },             negated},
  kAbs      = {"abs",      [](In v) { return std::abs(v.x); },    abs_by_x},
  kFloor    = {"floor",    [](In v) { return std::floor(v.x); }},
  kExp      = {"exp",      [](In v) { return std::exp(v.x); },    [](At p) -> Flow { return p.d * p.result; }},
  kExpm1    = {"expm1",    [](In v) { return std::expm1(v.x); },  [](At p) -> Flow { return p.d * compute(kExp, p.x); }},
  kLog      = {"log",      [](In v) { return std::log(v.x); },    [](At p) -> Flow { return p.d / p.x; }},
  kLog1p    = {"log1p",    [](In v) { return std::log1p(v.x); },  [](At p) -> Flow { return p.d / (1 + p.x); }},
  kSqrt     = {"sqrt",     [](In v) { return std::sqrt(v.x); },   [](At p) -> Flow { return p.d / (2 * p.result); }},
  kSin      = {"sin",      [](In v) { return std::sin(v.x); },    [](At p) -> Flow { return p.d * compute(kCos, p.x); }},
  kCos      = {"cos",      [](In v) { return std::cos(v.x); },    [](At p) -> Flow { return -p.d * compute(kSin, p.x); }},
  kTan      = {"tan",      [](In v) { return std::tan(v.x); },    [](At p) -> Flow { return p.d * (1 + p.result * p.result); }},
  kAsin     = {"asin",     [](In v) { return std::asin(v.x); },   [](At p) -> Flow { return p.d * compute(kAsinSlope, p.x); }},
  kAcos     = {"acos",     [](In v) { return std::acos(v.x); },   [](At p) -> Flow { return -p.d * compute(kAsinSlope, p.x); }},
  kAtan     = {"atan",     [](In v) { return std::atan(v.x); },   [](At p) { return over_square_norm(p.d, constant(p.x, 1), p.x); }},
  kSinh     = {"sinh",     [](In v) { return std::sinh(v.x); },   [](At p) -> Flow { return p.d * compute(kCosh, p.x); }},
  kCosh     = {"cosh",     [](In v) { return std::cosh(v.x); },   [](At p) -> Flow { return p.d * compute(kSinh, p.x); }},
  kTanh     = {"tanh",     [](In v) { return std::tanh(v.x); },   [](At p) -> Flow { return p.d * (4 * compute(kSigmoidSlope, 2 * p.x)); }},
  kErf      = {"erf",      [](In v) { return std::erf(v.x); },    [](At p) -> Flow { return p.d * compute(kErfSlope, p.x); }},
  kErfc     = {"erfc",     [](In v) { return std::erfc(v.x); },   [](At p) -> Flow { return -p.d * compute(kErfSlope, p.x); }},
  kLgamma   = {"lgamma",   [](In v) { return std::lgamma(v.x); }, [](At p) -> Flow { return p.d * compute(kDigamma, p.x); }},
  kSigmoid  = {"sigmoid",  [](In v) { return sigmoid(v.x); },     [](At p) -> Flow { return p.d * compute(kSigmoidSlope, p.x); }},
  kSoftplus = {"softplus", [](In v) { return softplus(v.x); },    [](At p) -> Flow { return p.d * compute(kSigmoid, p.x); }};
// clang-format on

}  // namespace ksc::interp
