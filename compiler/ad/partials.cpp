#include "ad/partials.h"

#include <algorithm>
#include <limits>
#include <numbers>

namespace ksc::ad {
namespace {

using ir::Builder;
using ir::Prim;
using ir::Value;
using enum ir::Prim;

// Notation for the table below.
struct Expr {
  Builder* builder;
  Value value;

  Expr operator()(Prim prim) const { return {builder, builder->scalar(prim, {value})}; }
  Expr operator()(Prim prim, Expr other) const { return {builder, builder->scalar(prim, {value, other.value})}; }
  Expr constant(double number) const {
    return {builder,
            value.type() == ir::kInt ? Value::integer(static_cast<std::int64_t>(number)) : builder->number(number)};
  }
  Expr operator-() const { return (*this)(kNeg); }
  Expr operator+(Expr other) const { return (*this)(kAdd, other); }
  Expr operator-(Expr other) const { return (*this)(kSub, other); }
  Expr operator/(Expr other) const { return (*this)(kDiv, other); }
  Expr operator*(Expr other) const { return (*this)(kMul, other); }
  Expr operator+(double number) const { return *this + constant(number); }
  Expr operator*(double number) const { return *this * constant(number); }
  friend Expr operator-(double number, Expr expr) { return expr.constant(number) - expr; }
  Expr is(double number) const { return (*this)(kEq, constant(number)); }
  Expr is_below(double number) const { return (*this)(kAbs)(kLt, constant(number)); }  // In magnitude.
  Expr is_infinite() const { return (*this)(kAbs).is(std::numeric_limits<double>::infinity()); }
  Expr pick(Expr then, Expr otherwise) const { return {builder, builder->select(value, then.value, otherwise.value)}; }
  Expr without_derivative() const {
    return {builder, builder->emit({.op = ir::Op::kStopGradient}, {value}, ir::kFloat)};
  }
  Expr with_derivative_of(Expr other) const { return (*this)(kSurrogate, other); }
};

// y = prim(a, b).
struct Site {
  Builder& builder;
  const Primal& primal;

  Expr a() const { return {&builder, primal(0)}; }
  Expr b() const { return {&builder, primal(1)}; }
  Expr y() const { return {&builder, primal(kResult)}; }
  Expr number(double value) const { return {&builder, builder.number(value)}; }
  // 1 where `first` is less than `second`, and a half where they tie.
  Expr share(Expr first, Expr second) const {
    return first(kLt, second).pick(number(1), first(kEq, second).pick(number(0.5), number(0)));
  }
};

// factor / divisor * scale, any of which may be missing. The tangent meets them apart, so that a product that fits in a
// Float is not lost to a slope that does not.
struct Slope {
  Expr factor{};
  Expr divisor{};
  Expr scale{};                     // A finite constant, to each order of derivative.
  bool factor_is_guard = false;     // The factor may be an unused adjoint.
  bool may_take_reciprocal = true;  // That of the divisor is finite unless the divisor is 0.
};

Slope over(Expr divisor) { return {.divisor = divisor}; }
Slope guard(Expr factor) { return {.factor = factor, .factor_is_guard = true}; }
Slope one(const Site&) { return {}; }
Slope minus_one(const Site& s) { return {s.number(-1)}; }

// For a divisor of any size. Its reciprocal could overflow, and the square of that vanish, so one that lies in the
// outer half of the range is first scaled by a power of two.
Slope over_any(Expr divisor, Expr factor = {}) {
  const double far = divisor.builder->module().arithmetic.float_bits == 32 ? 0x1p62 : 0x1p510;
  const Expr shrinks = divisor.is_below(far).pick(divisor.constant(1), divisor.constant(1 / far));
  const Expr scale = divisor.is_below(1 / far).pick(divisor.constant(far), shrinks);
  return {factor, divisor * scale, scale};
}

// x / (x^2 + y^2), with no square that could leave the range.
Slope over_square_norm(Expr x, Expr y) {
  const Expr larger = x(kAbs)(kMax, y(kAbs)).without_derivative();
  const auto scaled = [&](Expr part) { return part.is_infinite().pick(part(kSign), part / larger); };
  const Expr a = scaled(x);
  const Expr b = scaled(y);
  const Expr square = a * a;
  return over_any(larger, a / (square + b * b));
}

// Of atan2, by its first operand if `sign` is positive.
Slope angle_slope(const Site& s, int sign) {
  const Expr a = s.a();
  const Expr b = s.b();
  return sign > 0 ? over_square_norm(b, a) : over_square_norm(-a, b);
}

// Far out, its own slope would be zero times an overflow.
Expr gaussian(Expr x) {
  constexpr double kVanishes = 30;
  const Expr near = x.is_below(kVanishes).pick(x, x(kSign) * kVanishes);
  const Expr plain = (-(x * x))(kExp);
  return plain.with_derivative_of((-(near * near))(kExp));
}

// The product keeps the digits of the value near 1, and the square those of its slope near 0.
Expr cosine_of_arcsine(Expr x) {
  const Expr below = 1 - x;
  const Expr product = below * (x + 1);
  return product.with_derivative_of(-(x * x))(kSqrt);
}

// b a^(b - 1), or where b - 1 would be rounded, b a^b / a. The guard gives the slope 0 for the exponent 0.
Slope power_by_base(const Site& s) {
  const Expr a = s.a();
  const Expr b = s.b();
  const Expr lower = b + -1;
  const Expr steps_down = (b - lower).is(1);
  const Expr is_exact = steps_down(kAnd, (lower + 1)(kEq, b));
  const Expr is_zero = a.is(0);
  const Expr lowers = is_zero(kOr, a.is_infinite())(kOr, is_exact);
  const Expr slope = b(kGuardedMul, a(kPow, lowers.pick(lower, b)));
  return guard(slope / lowers.pick(s.number(1), a));
}

// a^b log a. At the base 0 the guard makes it 0, and above the exponent 1 it is also level there.
Slope power_by_exponent(const Site& s) {
  const Expr is_zero = s.a().is(0);
  const Expr is_level = is_zero(kAnd, s.number(1)(kLt, s.b()));
  const Expr logarithm = is_level.pick(s.number(1), s.a())(kLog);
  return guard(s.y()(kGuardedMul, logarithm));
}

Slope remainder_by_divisor(const Site& s) {
  const Expr multiple = s.y() - s.a();
  return {(multiple / s.b() + 0.5)(kFloor)};
}

constexpr double kErfScale = 2 * std::numbers::inv_sqrtpi;

using Partial = Slope (*)(const Site&);
struct Rule {
  Prim prim;
  Partial by_a;
  Partial by_b = nullptr;
};

// Each slope is made of ordinary operations, so it can be differentiated again. It uses y where that is as accurate,
// which 1 - y is not.
constexpr Rule kRules[] = {
    {kAdd, one, one},
    {kSub, one, minus_one},
    {kNeg, minus_one},
    {kMul, [](const Site& s) { return Slope{s.b()}; }, [](const Site& s) { return Slope{s.a()}; }},
    {kDiv, [](const Site& s) { return over_any(s.b()); },
     [](const Site& s) {
       const Expr factor = -s.y();
       return over_any(s.b(), factor);
     }},
    {kFmod, one, remainder_by_divisor},
    {kAbs, [](const Site& s) { return guard(s.a()(kSign)); }},
    {kMin, [](const Site& s) { return guard(s.share(s.a(), s.b())); },
     [](const Site& s) { return guard(s.share(s.b(), s.a())); }},
    {kMax, [](const Site& s) { return guard(s.share(s.b(), s.a())); },
     [](const Site& s) { return guard(s.share(s.a(), s.b())); }},
    {kSqrt,
     [](const Site& s) {
       return Slope{s.number(0.5), s.y()};
     }},
    {kExp, [](const Site& s) { return Slope{s.y()}; }},
    {kExpm1, [](const Site& s) { return Slope{s.a()(kExp)}; }},
    {kLog, [](const Site& s) { return Slope{.divisor = s.a(), .may_take_reciprocal = false}; }},
    {kLog1p, [](const Site& s) { return over(s.a() + 1); }},
    {kSin, [](const Site& s) { return Slope{s.a()(kCos)}; }},
    {kCos, [](const Site& s) { return Slope{-s.a()(kSin)}; }},
    {kTan, [](const Site& s) { return Slope{s.y() * s.y() + 1}; }},
    {kAsin, [](const Site& s) { return over(cosine_of_arcsine(s.a())); }},
    {kAcos, [](const Site& s) { return over(-cosine_of_arcsine(s.a())); }},
    {kAtan, [](const Site& s) { return over_square_norm(s.number(1), s.a()); }},
    {kAtan2, [](const Site& s) { return angle_slope(s, 1); }, [](const Site& s) { return angle_slope(s, -1); }},
    {kSinh, [](const Site& s) { return Slope{s.a()(kCosh)}; }},
    {kCosh, [](const Site& s) { return Slope{s.a()(kSinh)}; }},
    {kTanh, [](const Site& s) { return Slope{(s.a() * 2)(kSigmoidSlope)*4}; }},
    {kErf, [](const Site& s) { return Slope{gaussian(s.a()) * kErfScale}; }},
    {kErfc, [](const Site& s) { return Slope{gaussian(s.a()) * -kErfScale}; }},
    {kSigmoid, [](const Site& s) { return Slope{s.a()(kSigmoidSlope)}; }},
    {kSigmoidSlope, [](const Site& s) { return Slope{(s.a() * -0.5)(kTanh)*s.y()}; }},
    {kSoftplus, [](const Site& s) { return Slope{s.a()(kSigmoid)}; }},
    {kLgamma,
     [](const Site& s) {
       return Slope{s.a()(kPolygamma, {&s.builder, Value::integer(0)})};
     }},
    {kPolygamma, [](const Site& s) { return Slope{s.a()(kPolygamma, s.b() + 1)}; }},
    {kPow, power_by_base, power_by_exponent},
    {kPowInt, [](const Site& s) { return Slope{s.b()(kToFloat)(kGuardedMul, s.a()(kPowInt, s.b() + -1))}; }},
    {kGuardedMul, [](const Site& s) { return Slope{s.b()}; }, [](const Site& s) { return guard(s.a()); }},
    {kGuardedMulBoth, [](const Site& s) { return guard(s.b()); }, [](const Site& s) { return guard(s.a()); }},
    {kGuardedDiv, [](const Site& s) { return over_any(s.b()); },
     [](const Site& s) { return guard(-s.y()(kGuardedDiv, s.b())); }},
    {kSurrogate, nullptr, one},
    {kCopy, one},
    {kAccumulate, one, one},
    {kCover, one, one},
};

Partial find_partial(Prim prim, std::size_t position) {
  const Rule* rule = std::ranges::find(kRules, prim, &Rule::prim);
  return rule == std::end(kRules) ? nullptr : position == 0 ? rule->by_a : rule->by_b;
}

Tangent multiply(Builder& builder, Tangent tangent, Value factor, bool factor_is_guard) {
  if (!factor_is_guard)
    return {builder.scalar(tangent.may_be_unused ? kGuardedMul : kMul, {tangent.value, factor}), tangent.may_be_unused};
  return {builder.scalar(tangent.may_be_unused ? kGuardedMulBoth : kGuardedMul, {factor, tangent.value}), true};
}

}  // namespace

bool has_slope(Prim prim, std::size_t position) {
  return prim == kSelect ? position > 0 : find_partial(prim, position) != nullptr;
}

bool is_guard_operand(Prim prim, std::size_t position) {
  return prim == kGuardedMulBoth || ((prim == kGuardedMul || prim == kGuardedDiv) && position == 0);
}

Tangent apply_slope(Builder& builder, Prim prim, std::size_t position, const Primal& primal, Tangent tangent) {
  if (prim == kSelect) {
    const Value zero = Value::zero(tangent.value.type());
    return {builder.select(primal(0), position == 1 ? tangent.value : zero, position == 1 ? zero : tangent.value),
            true};
  }
  if (prim == kCover && position == 1) return {builder.scalar(kCover, {builder.number(0), tangent.value}), true};
  const Slope slope = find_partial(prim, position)({builder, primal});
  if (const Value divisor = slope.divisor.value) {
    // Both slopes of a quotient share the reciprocal, and a loop that divides by one value finds it once.
    tangent = slope.may_take_reciprocal && !builder.module().arithmetic.strict
                  ? multiply(builder, tangent, builder.div(builder.number(1), divisor), false)
                  : Tangent{builder.scalar(tangent.may_be_unused ? kGuardedDiv : kDiv, {tangent.value, divisor}),
                            tangent.may_be_unused};
  }
  if (slope.factor.value) tangent = multiply(builder, tangent, slope.factor.value, slope.factor_is_guard);
  if (slope.scale.value) tangent.value = builder.mul(tangent.value, slope.scale.value);
  return tangent;
}

}  // namespace ksc::ad
