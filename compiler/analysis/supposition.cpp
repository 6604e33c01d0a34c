#include "analysis/supposition.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/nest.h"
#include "ir/comparison.h"
#include "ir/walk.h"

namespace ksc::analysis {
namespace {

using namespace ir;
using enum Prim;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A constant, or a choice among such values and one that it has tested.
bool is_finite(Value value) {
  if (value.is_constant()) return std::isfinite(value.as_number());
  const Inst* choice = def_if(value, kSelect);
  if (choice == nullptr || !is_finite(choice->operands[2])) return false;
  const Inst* test = def_if(choice->operands[0], kLt);
  const Inst* magnitude = test != nullptr ? def_if(test->operands[0], kAbs) : nullptr;
  return (magnitude != nullptr && magnitude->operands[0] == choice->operands[1]) || is_finite(choice->operands[1]);
}

// Only where the result is the same for any width of Float.
Value fold_numbers(Prim prim, double a, double b) {
  if (prim == kNeg) return Value::number(-a);
  if (prim == kExp && a == -kInfinity) return Value::number(0);
  if ((prim == kAdd || prim == kSub) && (a == 0 || b == 0)) return Value::number(prim == kAdd ? a + b : a - b);
  return fold_comparison(prim, a, b);
}

}  // namespace

Value Supposition::constant(Value value, int levels) {
  if (value.is_constant()) return value;
  if (const auto known = found_.find(value); known != found_.end()) return known->second;
  if (const Value given = given_(value)) return found_[value] = given;
  const Inst* def = value.def();
  if (def == nullptr || levels == 0) return {};
  Value result;
  if (def->op == Op::kScalar) {
    result = fold(*def, levels - 1);
  } else if (def->op == Op::kIf) {
    const std::span<const Region> open = open_regions(*def, levels - 1);
    const auto yielded = [&](const Region& side) { return constant(side.yields[def->position_of(value)], levels - 1); };
    if (const Value first = yielded(open.front()); first == yielded(open.back())) result = first;
  } else if (def->is_parallel()) {
    const std::size_t k = def->position_of(value);
    if (def->loop->outputs[k].combine == Combine::kSum && is_zero(def->body().yields[k], levels - 1))
      result = Value::zero(value.type());
  }
  return found_[value] = result;
}

Value Supposition::fold(const Inst& scalar, int levels) {
  const Value a = constant(scalar.operands.front(), levels);
  if (scalar.is(kSelect)) return a ? constant(scalar.operands[a.as_boolean() ? 1 : 2], levels) : Value();
  if (scalar.is(kNot)) return a ? Value::boolean(!a.as_boolean()) : Value();
  const Value b = constant(scalar.operands.back(), levels);
  if (scalar.is(kAnd) || scalar.is(kOr)) {
    const Value decisive = Value::boolean(scalar.is(kOr));
    return a == decisive || b == decisive ? decisive : a == b ? a : Value();
  }
  if (!a) return {};
  if (a.type() == kInt)
    return (scalar.is(kAdd) || scalar.is(kSub) || scalar.is(kNeg)) && a == b && a.is_integer(0) ? a : Value();
  if (a.type() != kFloat) return {};
  if (scalar.is(kGuardedMul) && a.is_number(0)) return Value::number(0);
  if (scalar.is(kSub) && std::isinf(a.as_number()) && is_finite(scalar.operands[1])) return a;
  return b && b.type() == kFloat ? fold_numbers(scalar.prim, a.as_number(), b.as_number()) : Value();
}

bool Supposition::is_zero(Value value, int levels) {
  const Value known = constant(value, levels);
  return known && (known.is_number(0) || known == Value::zero(value.type()));
}

std::span<const Region> Supposition::open_regions(const Inst& inst, int levels) {
  const Value taken = inst.op == Op::kIf ? constant(inst.operands[0], levels) : Value();
  return taken ? std::span(inst.regions).subspan(taken.as_boolean() ? 0 : 1, 1) : std::span(inst.regions);
}

bool Supposition::has_effect(const Region& region, const Inst& loop, const IsHarmless& is_harmless) {
  return std::ranges::any_of(region.insts, [&](const Inst* inst) {
    if (inst->op == Op::kCheck) return is_binding(inst->failure);
    if (!inst->regions.empty()) {
      return std::ranges::any_of(open_regions(*inst),
                                 [&](const Region& inner) { return has_effect(inner, loop, is_harmless); });
    }
    const auto is_outer = [&](Value ref) { return !is_inside(root_of(ref), loop); };
    return std::ranges::any_of(written_refs(*inst), is_outer) && !(is_harmless && is_harmless(*inst)) &&
           (inst->op != Op::kAddTo || !is_zero(inst->operands[2]));
  });
}

bool Supposition::is_idle(const Inst& loop, const IsHarmless& is_harmless) {
  const auto changes_nothing = [&](const Output& output, Value term) {
    return output.combine == Combine::kStack ||
           (output.combine == Combine::kSum ? is_zero(term)
                                            : constant(term) == identity_of(output.combine, term.type()));
  };
  return std::ranges::equal(loop.loop->outputs, loop.output_yields(), changes_nothing) &&
         !has_effect(loop.body(), loop, is_harmless);
}

}  // namespace ksc::analysis
