#include "interp/primitives.h"

#include <algorithm>
#include <functional>
#include <ostream>

#include "interp/algebra.h"
#include "interp/float_operations.h"
#include "interp/indexing.h"
#include "interp/integer_operations.h"
#include "interp/print.h"
#include "interp/random.h"
#include "interp/tensors.h"

namespace ksc::interp {
namespace {

using types::Type;
using P = types::Primitive;
using X = const Invocation&;

template <class Order>
Datum compare(X x) {
  const bool on_floats = x[0].is_float();
  return Datum::boolean(on_floats ? Order()(x[0].number(), x[1].number()) : Order()(x[0].integer(), x[1].integer()));
}

Datum sum(X x) {
  Sum sum(x.context);
  for (const Datum& element : x[0].items()) sum.add(element);
  return sum.total(x.result);
}

Datum print(X x) {
  if (!x.context.now.in_derivative) {
    std::string text;
    for (const Datum& item : x.operands) text += printed(item);
    x.context.output << text;
  }
  return Datum::integer(std::ssize(x.operands) - 1);
}

Datum trace(X x) {
  if (!x.context.now.in_derivative) x.context.output << "Trace[" + printed(x[0]) + "]\n";
  return x[0];
}

Datum set(X x) { return x[2].with_element(position_of(x[2].sizes(), x[0]), x[1]); }

Datum add_at(X x) {
  const std::size_t position = position_of(x[2].sizes(), x[0]);
  return x[2].with_element(position, round_totals(x.context, accumulate(x.context, x[2][position], x[1])));
}

Datum uniform(X x) {
  const int bits = x.context.options.float_bits == 32 ? 24 : 53;
  return Datum::floating(random_uniform(x[0].integer(), x[1].integer(), x[2].integer(), bits));
}

Datum as_index(std::size_t position) { return Datum::integer(static_cast<std::int64_t>(position)); }

}  // namespace

bool takes_whole_argument(P primitive) {
  constexpr P kOnAnyValue[] = {P::kGet,          P::kShape,      P::kTsNeg,       P::kTrace,
                               P::kStopGradient, P::kCheckpoint, P::kZeroTangent, P::kRetype};
  return std::ranges::count(kOnAnyValue, primitive) > 0;
}

Action action_for(const types::PrimitiveCall& call, std::size_t operand_count, Type argument, Type result) {
  const auto floats = [&](const FloatOperation& operation) { return op::OnFloats{&operation, operand_count}; };
  const auto ints = [&](auto operation) { return op::OnIntegers{operation, operand_count}; };
  const auto numbers = [&](const FloatOperation& on_floats, auto on_integers) {
    return result.is(Type::Kind::kFloat) ? Action(floats(on_floats)) : Action(ints(on_integers));
  };
  const auto invoke = [&](Datum (*primitive)(X)) { return op::Invoke{primitive, operand_count, argument, result}; };
  const auto loop = [&](loops::Loop* routine) { return op::Loop{routine, operand_count, result}; };

  // clang-format off
  switch (call.primitive) {
    case P::kAccumulate:
    case P::kAdd: return numbers(kAdd, integers::add);
    case P::kSub: return numbers(kSub, integers::subtract);
    case P::kMul: return numbers(kMul, integers::multiply);
    case P::kDiv: return numbers(kDiv, integers::divide);
    case P::kNeg: return numbers(kNeg, integers::negate);
    case P::kAbs: return numbers(kAbs, integers::magnitude);
    case P::kMin: return numbers(kMin, integers::least);
    case P::kMax: return numbers(kMax, integers::greatest);
    case P::kMod: return numbers(kMod, integers::remainder);
    case P::kGuardedMul: return floats(kGuardedMul);
    case P::kSameSize: return ints(check_same_size);
    case P::kRequire: return invoke([](X x) { return x[0].boolean() ? x[2] : throw UserError(x[1].as<String>().text); });

    case P::kLt: return invoke(compare<std::less<>>);
    case P::kGt: return invoke(compare<std::greater<>>);
    case P::kLte: return invoke(compare<std::less_equal<>>);
    case P::kGte: return invoke(compare<std::greater_equal<>>);
    case P::kEq: return invoke([](X x) { return Datum::boolean(equal(x[0], x[1])); });
    case P::kNe: return invoke([](X x) { return Datum::boolean(!equal(x[0], x[1])); });
    case P::kAnd: return invoke([](X x) { return Datum::boolean(x[0].boolean() && x[1].boolean()); });
    case P::kOr: return invoke([](X x) { return Datum::boolean(x[0].boolean() || x[1].boolean()); });
    case P::kNot: return invoke([](X x) { return Datum::boolean(!x[0].boolean()); });
    case P::kToFloat: return invoke([](X x) { return Datum::floating(x.context.to_float(x[0].integer())); });
    case P::kToInteger: return invoke([](X x) { return Datum::integer(integers::truncate(x[0].number())); });
    case P::kRanHash: return invoke([](X x) { return Datum::floating(x.context.to_float(random_hash(x[0].integer()))); });
    case P::kUniform: return invoke(uniform);
    case P::kIsLarge: return invoke([](X) { return Datum::boolean(false); });

    case P::kExp: return floats(kExp);
    case P::kExpm1: return floats(kExpm1);
    case P::kLog: return floats(kLog);
    case P::kLog1p: return floats(kLog1p);
    case P::kSqrt: return floats(kSqrt);
    case P::kSin: return floats(kSin);
    case P::kCos: return floats(kCos);
    case P::kTan: return floats(kTan);
    case P::kAsin: return floats(kAsin);
    case P::kAcos: return floats(kAcos);
    case P::kAtan: return floats(kAtan);
    case P::kAtan2: return floats(kAtan2);
    case P::kSinh: return floats(kSinh);
    case P::kCosh: return floats(kCosh);
    case P::kTanh: return floats(kTanh);
    case P::kErf: return floats(kErf);
    case P::kErfc: return floats(kErfc);
    case P::kLgamma: return floats(kLgamma);
    case P::kDigamma: return floats(kDigamma);
    case P::kSigmoid: return floats(kSigmoid);
    case P::kSoftplus: return floats(kSoftplus);
    case P::kFloor: return floats(kFloor);
    case P::kPow: return floats(kPow);
    case P::kPowInteger: return floats(kPowInteger);

    case P::kBuild: return loop(loops::build);
    case P::kSumBuild: return loop(loops::sum_build);
    case P::kFold: return loop(loops::fold);
    case P::kScan: return loop(loops::scan);
    case P::kIterate: return loop(loops::iterate);
    case P::kWhile: return loop(loops::repeat_while);
    case P::kMap: return loop(loops::map);
    case P::kMap2: return loop(loops::map2);
    case P::kDiag: return loop(loops::diag);
    case P::kBuildFromSparse: return loop(loops::build_from_sparse);
    case P::kBuildFromSparseTupled: return loop(loops::build_from_sparse_tupled);
    case P::kCheck: return loop(loops::check);
    case P::kBench: return loop(loops::bench);

    case P::kVecMax: return invoke([](X x) { return x[0][position_of_max(x[0])]; });
    case P::kVecMin: return invoke([](X x) { return x[0][position_of_min(x[0])]; });
    case P::kVecImax: return invoke([](X x) { return as_index(position_of_max(x[0])); });
    case P::kVecImin: return invoke([](X x) { return as_index(position_of_min(x[0])); });
    case P::kIndex: return invoke([](X x) { return x[1][position_of(x[1].sizes(), x[0])]; });
    case P::kSize: return invoke([](X x) { return from_sizes(x[0].sizes()); });
    case P::kSum: return invoke(sum);
    case P::kVecInit: return invoke([](X x) { return Datum::vec({x.operands.begin(), x.operands.end()}); });
    case P::kConstVec: return invoke([](X x) { return const_vec(x[0], x[1]); });
    case P::kDelta: return invoke([](X x) { return equal(x[0], x[1]) ? x[2] : zero_like(x[2]); });
    case P::kDeltaVec: return invoke([](X x) { return delta_vec(x[0], x[1], x[2]); });
    case P::kUnzip: return invoke([](X x) { return unzip(x[0], x.result.parts().size()); });
    case P::kGather: return invoke([](X x) { return gather(x[0], x[1]); });
    case P::kScatterAdd: return invoke([](X x) { return scatter_add(x.context, x[0], x[1], x[2], x.result.element()); });
    case P::kSlice: return invoke([](X x) { return slice(x[0], x[1], x[2]); });
    case P::kReshape: return invoke([](X x) { return reshape(x[0], x[1]); });
    case P::kSet: return invoke(set);
    case P::kAddAt: return invoke(add_at);

    case P::kGet: return op::Get{static_cast<std::size_t>(call.part)};
    case P::kShape: return invoke([](X x) { return shape(x.argument, x[0]); });
    case P::kTsAdd: return invoke([](X x) { return add_tangent(x.context, x[0], x[1]); });
    case P::kTsScale: return invoke([](X x) { return scale(x.context, x[0], x[1]); });
    case P::kTsNeg: return invoke([](X x) { return negate(x.context, x[0]); });
    case P::kTsDot: return invoke([](X x) { return dot(x.context, x[0], x[1]); });
    case P::kZeroTangent: return invoke([](X x) { return zero_tangent(x[0]); });
    case P::kStopGradient: return invoke([](X x) { return without_derivatives(x[0]); });
    case P::kCover: return invoke([](X x) { return cover(x.context, x[0], x[1]); });
    case P::kCheckpoint:
    case P::kRetype: return invoke([](X x) { return x[0]; });
    case P::kPrint: return invoke(print);
    case P::kTrace: return invoke(trace);

    case P::kCall:
    case P::kGrad:
    case P::kJvp:
    case P::kValueAndGrad:
    case P::kVjp:
    case P::kRoot:
    case P::kValueOf:
    case P::kJacobianSparsity:
    case P::kHessianSparsity:
    case P::kCovering: break;
  }
  // clang-format on
  throw InternalError("a primitive of `lam`s has not been specialised");
}

}  // namespace ksc::interp
