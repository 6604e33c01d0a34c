// The part of the builder that folds scalar operations.

#include <algorithm>
#include <cmath>

#include "ir/builder.h"
#include "ir/comparison.h"
#include "target/tuning.h"

namespace ksc::ir {
namespace {

using enum Prim;

Value fold_float_constants(const Builder& builder, Prim prim, double a, double b) {
  // One operation in 64 bits, rounded to 32, is that operation in 32 bits.
  if (prim == kAdd) return builder.number(a + b);
  if (prim == kSub) return builder.number(a - b);
  if (prim == kMul) return builder.number(a * b);
  if (prim == kDiv) return builder.number(a / b);
  if (prim == kSqrt) return builder.number(std::sqrt(a));
  if (prim == kNeg) return builder.number(-a);
  if (prim == kAbs) return builder.number(std::fabs(a));
  if (prim == kFloor) return builder.number(std::floor(a));
  if (prim == kLog) return builder.number(std::log(a));
  if (prim == kExp) return builder.number(std::exp(a));
  return fold_comparison(prim, a, b);
}

// Each product adds at most half an ulp.
Value fold_power(Builder& builder, Value base, double exponent) {
  constexpr double kMostFactors = 6;
  if (exponent == -1) return builder.div(builder.number(1), base);
  if (exponent != std::floor(exponent) || exponent < 0 || exponent > kMostFactors) return {};
  if (exponent <= 1) return exponent == 0 ? builder.number(1) : base;
  const Value half = fold_power(builder, base, std::floor(exponent / 2));
  const Value square = builder.mul(half, half);
  return std::fmod(exponent, 2) == 0 ? square : builder.mul(square, base);
}

Value fold_float(Builder& builder, Prim prim, Value a, Value b) {
  if (a.is_constant() && b.is_constant() && b.type() == kFloat) {
    if (const Value folded = fold_float_constants(builder, prim, a.as_number(), b.as_number())) return folded;
  }
  if ((prim == kPow || prim == kPowInt) && b.is_constant()) {
    return fold_power(builder, a, prim == kPow ? b.as_number() : static_cast<double>(b.as_integer()));
  }
  const Inst* negated = def_if(a, kNeg);
  const bool is_guarded = prim == kGuardedMul || prim == kGuardedDiv || prim == kGuardedMulBoth;
  if (is_guarded && a.is_number(0)) return Value::number(0);
  if (prim == kGuardedMulBoth && b.is_constant())
    return builder.scalar(kGuardedMul, b.is_number(0) ? Values{b, a} : Values{a, b});
  if (is_guarded && prim != kGuardedMulBoth) {
    const bool b_is_tame = b.is_constant() && std::isfinite(b.as_number()) && (prim == kGuardedMul || !b.is_number(0));
    if (a.is_constant() || b_is_tame) return builder.scalar(prim == kGuardedMul ? kMul : kDiv, {a, b});
  }
  if ((prim == kMul || prim == kDiv) && b.is_number(1)) return a;
  if ((prim == kMul || prim == kDiv) && b.is_number(-1)) return builder.scalar(kNeg, {a});
  if (prim == kSub && b == Value::number(0)) return a;
  if (prim == kNeg && negated != nullptr) return negated->operands[0];
  if (prim == kAdd && negated != nullptr) return builder.sub(b, negated->operands[0]);
  if (const Inst* other = def_if(b, kNeg); other != nullptr && (prim == kAdd || prim == kSub)) {
    return builder.scalar(prim == kAdd ? kSub : kAdd, {a, other->operands[0]});
  }
  if (prim == kDiv && b.is_constant()) {
    int exponent = 0;
    constexpr int kNormalExponents = 120;
    const bool is_power_of_two = std::fabs(std::frexp(b.as_number(), &exponent)) == 0.5;
    if (is_power_of_two && std::abs(exponent) < kNormalExponents)
      return builder.mul(a, builder.number(1 / b.as_number()));
  }
  return {};
}

Value fold_integer_constants(const Builder& builder, Prim prim, std::int64_t a, std::int64_t b) {
  if (prim == kMul || prim == kTileStart) return Value::integer(wrapping_mul(a, b));
  if (prim == kDiv && b > 0) return Value::integer(a / b);
  if (prim == kMod && b > 0) return Value::integer(a % b);
  if (prim == kMin) return Value::integer(std::min(a, b));
  if (prim == kMax) return Value::integer(std::max(a, b));
  if (prim == kInRange) return Value::boolean(a >= 0 && a < b);
  if (prim == kIsLarge && a <= tuning.library.largest_own) return Value::boolean(false);
  if (prim != kToFloat) return fold_comparison(prim, a, b);
  return Value::number(builder.module().arithmetic.float_bits == 32 ? static_cast<float>(a) : static_cast<double>(a));
}

Value fold_sum(Prim prim, Value a, Value b) {
  const Linear left = Linear::of(a);
  const Linear form = prim == kNeg ? left * -1 : prim == kAdd ? left + Linear::of(b) : left - Linear::of(b);
  if (form.terms.empty()) return Value::integer(form.constant);
  if (form.constant == 0 && form.terms.size() == 1 && form.terms[0].second == 1) return form.terms[0].first;
  return prim != kNeg && b.is_integer(0) ? a : Value();
}

bool proves_in_range(const Facts& facts, Value index, Value size) {
  const auto proves = [&](Value value) {
    return facts.proves_at_most(Value::integer(0), value) && facts.proves_at_most(value, size, 1);
  };
  const Inst* choice = def_if(index, kSelect);
  return proves(index) || (choice != nullptr && proves(choice->operands[1]) && proves(choice->operands[2]));
}

Value fold_integer(Builder& builder, Prim prim, Value a, Value b) {
  if (prim == kAdd || prim == kSub || prim == kNeg) return fold_sum(prim, a, b);
  if (a.is_constant() && b.is_constant()) return fold_integer_constants(builder, prim, a.as_integer(), b.as_integer());
  const Facts& facts = builder.facts();
  const Value zero = Value::integer(0);
  if ((prim == kMul || prim == kDiv || prim == kTileStart) && b.is_integer(1)) return a;
  if ((prim == kMul && b.is_integer(0)) || (prim == kTileStart && a.is_integer(0))) return zero;
  if (prim == kAbs && facts.proves_at_most(zero, a)) return a;
  if (prim == kMin || prim == kMax) {
    if (facts.proves_at_most(a, b)) return prim == kMin ? a : b;
    if (facts.proves_at_most(b, a)) return prim == kMin ? b : a;
  }
  if (prim == kLt || prim == kLe) {
    if (facts.proves_at_most(a, b, prim == kLt ? 1 : 0)) return Value::boolean(true);
    if (facts.proves_at_most(b, a, prim == kLt ? 0 : 1)) return Value::boolean(false);
  }
  if (prim == kEq || prim == kNe) {
    if (const Linear gap = Linear::of(a) - Linear::of(b); gap.terms.empty())
      return Value::boolean((gap.constant == 0) == (prim == kEq));
    if (facts.proves_at_most(a, b, 1) || facts.proves_at_most(b, a, 1)) return Value::boolean(prim == kNe);
  }
  if (prim == kInRange && proves_in_range(facts, a, b)) return Value::boolean(true);
  return {};
}

Value fold_logic(Builder& builder, Prim prim, Value a, Value b) {
  if (prim == kNot && a.is_constant()) return Value::boolean(!a.as_boolean());
  if (const Inst* inner = def_if(a, kNot); inner != nullptr && prim == kNot) return inner->operands[0];
  if ((prim == kAnd || prim == kOr) && a == b) return a;
  if (!b.is_constant()) return {};
  if (prim == kAnd) return b.as_boolean() ? a : b;
  if (prim == kOr) return b.as_boolean() ? b : a;
  if (prim == kEq || prim == kNe) return b.as_boolean() == (prim == kEq) ? a : builder.negate(a);
  return {};
}

Value fold_select(Builder& builder, Value condition, Value a, Value b) {
  if (condition.is_constant()) return condition.as_boolean() ? a : b;
  if (a == b) return a;
  if (const Inst* inner = def_if(condition, kNot)) return builder.select(inner->operands[0], b, a);
  if (a.is_boolean(true)) return builder.either(condition, b);
  if (b.is_boolean(false)) return builder.both(condition, a);
  return {};
}

// What is settled for the interior of a loop leaves constant lanes behind.
Value fold_lanes(Prim prim, ValueSpan operands) {
  const Value a = operands.front();
  const Value b = operands.back();
  const bool is_logic = prim == kAnd || prim == kOr;
  if (!is_logic && prim != kAdd) return {};
  const Value neutral = is_logic ? Value::boolean(prim == kAnd) : Value::integer(0);
  if (is_broadcast_of(a, neutral) || (is_logic && is_broadcast_of(b, Value::boolean(prim == kOr)))) return b;
  if (is_broadcast_of(b, neutral) || (is_logic && is_broadcast_of(a, Value::boolean(prim == kOr)))) return a;
  return {};
}

}  // namespace

Value Builder::fold(Prim prim, ValueSpan operands) {
  if (info(prim).kind == PrimKind::kToLanes || info(prim).kind == PrimKind::kFromLanes) return {};
  if (prim == kCopy) return operands[0];
  if (prim == kSelect) return fold_select(*this, operands[0], operands[1], operands[2]);
  const Value a = operands.front();
  const Value b = operands.back();
  if (a.type().is_varying) return fold_lanes(prim, operands);
  if (a.type() == kFloat) return fold_float(*this, prim, a, b);
  if (a.type() == kInt) return fold_integer(*this, prim, a, b);
  if (a.type() == kBool) return fold_logic(*this, prim, a, b);
  if (prim == kIsEmpty && (a.is_constant() || def_if(a, Op::kPack) != nullptr)) return Value::boolean(a.is_constant());
  if (prim == kAdd && a.type() == kRecord && b.is_constant()) return a;
  return {};
}

}  // namespace ksc::ir
