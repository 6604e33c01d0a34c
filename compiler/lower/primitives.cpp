#include "lower/primitives.h"

#include "ir/tensors.h"
#include "lower/loops.h"
#include "lower/rearrangements.h"
#include "lower/structural.h"
#include "support/error.h"

namespace ksc::lower {
namespace {

using ir::Prim;
using types::Primitive;

Value divide(Builder& builder, Prim prim, const Values& operands) {
  if (operands[1].type() == ir::kInt) builder.check(builder.ne(operands[1], Value::integer(0)), ir::Failure::kDivision);
  return builder.scalar(prim, operands);
}

Values print_items(Builder& builder, const Terms& items, bool is_silent) {
  for (const Term& item : items) {
    if (!is_silent) print(builder, item);
  }
  return {Value::integer(std::ssize(items) - 1)};
}

Values trace(Builder& builder, const Term& value, bool is_silent) {
  if (is_silent) return value.leaves;
  print(builder, "Trace[");
  print(builder, value);
  print(builder, "]\n");
  return value.leaves;
}

Values bench(Builder& builder, const Term& function) {
  ir::Inst& inst = builder.enclose({.op = ir::Op::kBench}, {});
  builder.add_region(inst, {}, [&](ValueSpan) { return function(Term::tuple({})).leaves; });
  return builder.finish(inst, std::span(&ir::kFloat, 1));
}

Values stop_gradient(Builder& builder, Values leaves) {
  for (Value& leaf : leaves) {
    if (leaf.type().is_differentiable()) leaf = builder.emit({.op = ir::Op::kStopGradient}, {leaf}, leaf.type());
  }
  return leaves;
}

}  // namespace

Values lower_primitive(Builder& builder, const types::PrimitiveCall& call, const Term& argument, types::Type result,
                       bool is_silent) {
  const Values& leaves = argument.leaves;
  const auto scalar = [&](Prim prim) { return Values{builder.scalar(prim, leaves)}; };
  const bool has_parts = argument.type.is(types::Type::Kind::kTuple);
  const Terms parts = has_parts ? argument.parts() : Terms();
  const auto checked_sizes = [&]() -> const Values& { return check_sizes(builder, parts[0].leaves), parts[0].leaves; };
  const auto apply = [&](ValueSpan indices) { return parts[1](Term::index(indices)); };

  switch (call.primitive) {
    case Primitive::kAdd: return scalar(Prim::kAdd);
    case Primitive::kSub: return scalar(Prim::kSub);
    case Primitive::kMul: return scalar(Prim::kMul);
    case Primitive::kDiv: return {divide(builder, Prim::kDiv, leaves)};
    case Primitive::kMod:
      return leaves[0].type() == ir::kFloat ? scalar(Prim::kFmod) : Values{divide(builder, Prim::kMod, leaves)};
    case Primitive::kNeg: return scalar(Prim::kNeg);
    case Primitive::kAbs: return scalar(Prim::kAbs);
    case Primitive::kMin: return scalar(Prim::kMin);
    case Primitive::kMax: return scalar(Prim::kMax);
    case Primitive::kLt: return scalar(Prim::kLt);
    case Primitive::kLte: return scalar(Prim::kLe);
    case Primitive::kGt: return {builder.lt(leaves[1], leaves[0])};
    case Primitive::kGte: return {builder.le(leaves[1], leaves[0])};
    case Primitive::kAnd: return scalar(Prim::kAnd);
    case Primitive::kOr: return scalar(Prim::kOr);
    case Primitive::kNot: return scalar(Prim::kNot);
    case Primitive::kToFloat: return scalar(Prim::kToFloat);
    case Primitive::kToInteger: return {to_integer(builder, leaves[0])};
    case Primitive::kRanHash: return scalar(Prim::kRanHash);
    case Primitive::kExp: return scalar(Prim::kExp);
    case Primitive::kExpm1: return scalar(Prim::kExpm1);
    case Primitive::kLog: return scalar(Prim::kLog);
    case Primitive::kLog1p: return scalar(Prim::kLog1p);
    case Primitive::kSqrt: return scalar(Prim::kSqrt);
    case Primitive::kSin: return scalar(Prim::kSin);
    case Primitive::kCos: return scalar(Prim::kCos);
    case Primitive::kTan: return scalar(Prim::kTan);
    case Primitive::kAsin: return scalar(Prim::kAsin);
    case Primitive::kAcos: return scalar(Prim::kAcos);
    case Primitive::kAtan: return scalar(Prim::kAtan);
    case Primitive::kAtan2: return scalar(Prim::kAtan2);
    case Primitive::kSinh: return scalar(Prim::kSinh);
    case Primitive::kCosh: return scalar(Prim::kCosh);
    case Primitive::kTanh: return scalar(Prim::kTanh);
    case Primitive::kErf: return scalar(Prim::kErf);
    case Primitive::kErfc: return scalar(Prim::kErfc);
    case Primitive::kLgamma: return scalar(Prim::kLgamma);
    case Primitive::kDigamma: return {builder.scalar(Prim::kPolygamma, {leaves[0], Value::integer(0)})};
    case Primitive::kSigmoid: return scalar(Prim::kSigmoid);
    case Primitive::kSoftplus: return scalar(Prim::kSoftplus);
    case Primitive::kFloor: return scalar(Prim::kFloor);
    case Primitive::kPow: return scalar(Prim::kPow);
    case Primitive::kAccumulate: return {ir::accumulate(builder, leaves[0], leaves[1])};
    case Primitive::kPowInteger: return scalar(Prim::kPowInt);

    case Primitive::kVecMax: return {extreme(builder, leaves[0], ir::Combine::kMax, false)};
    case Primitive::kVecMin: return {extreme(builder, leaves[0], ir::Combine::kMin, false)};
    case Primitive::kVecImax: return {extreme(builder, leaves[0], ir::Combine::kMax, true)};
    case Primitive::kVecImin: return {extreme(builder, leaves[0], ir::Combine::kMin, true)};

    case Primitive::kBuild: return build(builder, checked_sizes(), apply);
    case Primitive::kSumBuild: return sum(builder, checked_sizes(), apply);
    case Primitive::kConstVec: return build(builder, checked_sizes(), [&](ValueSpan) { return parts[1]; });
    case Primitive::kIndex:
      check_indices(builder, parts[0].leaves, sizes_of(builder, parts[1]));
      return element_of(builder, parts[1], parts[0].leaves).leaves;
    case Primitive::kSize: return sizes_of(builder, argument);
    case Primitive::kSum:
      return sum(builder, sizes_of(builder, argument),
                 [&](ValueSpan indices) { return element_of(builder, argument, indices); });
    case Primitive::kFold: return fold(builder, parts, false);
    case Primitive::kScan: return fold(builder, parts, true);
    case Primitive::kIterate: return iterate(builder, parts);
    case Primitive::kWhile: return repeat_while(builder, parts);
    case Primitive::kSet: return set(builder, parts, false);
    case Primitive::kAddAt: return set(builder, parts, true);
    case Primitive::kMap:
    case Primitive::kMap2: return map(builder, parts[0], {parts.begin() + 1, parts.end()});
    case Primitive::kVecInit: return vec_init(builder, parts);
    case Primitive::kDelta: return delta(builder, parts[0].leaves, parts[1].leaves, parts[2]).leaves;
    case Primitive::kDeltaVec: return delta_vec(builder, checked_sizes(), parts[1].leaves, parts[2]);
    case Primitive::kDiag: return diag(builder, parts);
    case Primitive::kUnzip: return result.parts().empty() ? Term::tuple({}).leaves : leaves;
    case Primitive::kBuildFromSparse:
      return build_from_sparse(
          builder, {parts[0]}, parts[1], [&](const Term& j) { return Term::tuple({parts[2](j)}); }, result);
    case Primitive::kBuildFromSparseTupled:
      return build_from_sparse(builder, parts[0].parts(), parts[1], parts[2], result);
    case Primitive::kGather: return gather(builder, parts[0], parts[1].scalar());
    case Primitive::kScatterAdd: return scatter_add(builder, parts);
    case Primitive::kSlice: return slice(builder, parts);
    case Primitive::kReshape: return reshape(builder, checked_sizes(), parts[1]);

    case Primitive::kShape: return shape(builder, argument).leaves;
    case Primitive::kEq: return {equal(builder, parts[0], parts[1])};
    case Primitive::kNe: return {builder.negate(equal(builder, parts[0], parts[1]))};
    case Primitive::kTsAdd: return add_tangent(builder, parts[0], parts[1]).leaves;
    case Primitive::kTsScale: return scale(builder, parts[0].scalar(), parts[1]).leaves;
    case Primitive::kTsNeg: return negate(builder, argument).leaves;
    case Primitive::kTsDot: return {dot(builder, parts[0], parts[1])};
    case Primitive::kPrint: return print_items(builder, parts, is_silent);
    case Primitive::kTrace: return trace(builder, argument, is_silent);
    case Primitive::kCheck: return {check_derivative(builder, parts)};
    case Primitive::kBench: return bench(builder, argument);
    case Primitive::kStopGradient: return stop_gradient(builder, leaves);
    case Primitive::kSameSize: return ir::check_same_size(builder, leaves[0], leaves[1]), Values{leaves[0]};
    case Primitive::kRequire: return builder.check(leaves[0], ir::Failure::kOther, {}, leaves[1]), Values{leaves[2]};
    case Primitive::kGuardedMul: return scalar(Prim::kGuardedMul);
    case Primitive::kZeroTangent: return zero_tangent(builder, argument).leaves;
    case Primitive::kUniform: return scalar(Prim::kUniform);
    case Primitive::kIsLarge: return scalar(Prim::kIsLarge);
    case Primitive::kCover: return cover(builder, parts[0], parts[1]).leaves;
    // The caller sees to the first two.
    case Primitive::kGet:
    case Primitive::kCheckpoint:
    case Primitive::kRetype: return leaves;
    case Primitive::kCall:
    case Primitive::kGrad:
    case Primitive::kJvp:
    case Primitive::kValueAndGrad:
    case Primitive::kVjp:
    case Primitive::kRoot:
    case Primitive::kValueOf:
    case Primitive::kJacobianSparsity:
    case Primitive::kHessianSparsity:
    case Primitive::kCovering: break;
  }
  throw InternalError("a primitive of `lam`s has not been specialised");
}

}  // namespace ksc::lower
