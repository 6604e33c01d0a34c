#include "ad/tracing.h"

#include <algorithm>

#include "ir/tensors.h"

namespace ksc::ad {
namespace {

using enum Prim;

// Wherever they are smooth.
constexpr Prim kLinear[] = {kAdd, kAccumulate, kSub, kNeg, kAbs, kMin, kMax, kFmod, kSurrogate, kCopy, kCover};

Value join_all(Builder& builder, Value nodes) {
  if (!nodes.type().is_tensor()) return nodes;
  return ir::reduce(builder, ir::Combine::kSum, builder.size(nodes),
                    [&](Value index) { return join_all(builder, builder.index(nodes, index)); });
}

}  // namespace

Value trace_scalar(Builder& builder, Prim prim, ValueSpan nodes, Tracing tracing) {
  const Value both = nodes.size() == 1 ? nodes[0] : builder.add(nodes[0], nodes[1]);
  if (tracing == Tracing::kFirstOrder || std::ranges::count(kLinear, prim) > 0) return both;
  const bool is_product = prim == kMul || prim == kGuardedMul || prim == kGuardedMulBoth;
  const bool is_quotient = prim == kDiv || prim == kGuardedDiv;
  const Values pair = {is_product ? nodes[0] : both, is_product || is_quotient ? nodes[1] : both};
  return std::ranges::any_of(pair, &Value::is_constant) ? both : builder.scalar(kInteract, pair);
}

Values trace_densely(Builder& builder, ValueSpan nodes, ValueSpan results, Tracing tracing) {
  Value all = Value::zero(ir::kRecord);
  for (const Value node : nodes) all = builder.add(all, join_all(builder, node));
  all = trace_scalar(builder, kMul, Values{all, all}, tracing);
  Values traced;
  for (const Value result : results) traced.push_back(ir::fill_like(builder, result, all));
  return traced;
}

}  // namespace ksc::ad
