#include "ad/boundary.h"

#include <algorithm>

#include "ad/derivatives.h"
#include "ad/kept_sums.h"
#include "ir/call_graph.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "support/error.h"

namespace ksc::ad {
namespace {

using namespace ir;

Value emit_formula(Builder& builder, const Formula& formula, Value layer) {
  switch (formula.kind) {
    case Formula::Kind::kConstant: return Value::integer(formula.constant);
    case Formula::Kind::kParameter: return builder.params()[formula.parameter];
    case Formula::Kind::kSize: {
      const Value tensor = builder.params()[formula.parameter];
      if (formula.axis < tensor.type().rank()) return builder.size(tensor, formula.axis);
      // The function has yet to check that its stacks are equally deep.
      const auto size = [&] { return builder.size(builder.index(tensor, layer), formula.axis - 1); };
      return choose(builder, builder.in_range(layer, builder.size(tensor)), size, [] { return Value::integer(0); });
    }
    case Formula::Kind::kOperation: {
      Values operands;
      for (const Formula& operand : formula.operands) operands.push_back(emit_formula(builder, operand, layer));
      return builder.scalar(formula.prim, std::move(operands));
    }
    case Formula::Kind::kUnknown: break;
  }
  throw InternalError("a kept tensor has an unknown size");
}

Values emit_sizes(Builder& builder, std::span<const Formula> formulas, Value layer = {}) {
  Values sizes;
  for (const Formula& formula : formulas) {
    const Value size = sizes.emplace_back(emit_formula(builder, formula, layer));
    builder.check(builder.le(Value::integer(0), size), Failure::kSize, {size});
  }
  return sizes;
}

Value zeros_for(Builder& builder, const Sum& sum) {
  const std::span<const Formula> sizes = sum.sizes;
  if (!sum.layer) return builder.zeros(Scalar::kFloat, emit_sizes(builder, sizes));
  const Value model = build_one(builder, emit_sizes(builder, sizes.first(1)), [&](ValueSpan layer) {
    return builder.freeze(builder.allocate(sum.type().row(), emit_sizes(builder, sizes.subspan(1), layer[0])));
  });
  return builder.zeros_like(model);
}

// Kept tensors have been in the user's hands, and are read without a test of each index.
void check_sizes(Builder& builder, Value tensor, std::span<const Formula> formulas, Value layer = {}) {
  const auto rank = static_cast<std::size_t>(tensor.type().rank());
  const Values sizes = emit_sizes(builder, formulas.first(rank), layer);
  for (std::size_t axis = 0; axis < rank; ++axis)
    check_same_size(builder, sizes[axis], builder.size(tensor, static_cast<int>(axis)), Failure::kRowMismatch);
  if (rank == formulas.size()) return;
  for_each(builder, sizes[0],
           [&](Value index) { check_sizes(builder, builder.index(tensor, index), formulas.subspan(1), index); });
}

// (params..., kept...) to the results. An unused one has no derivative, since zero times an infinite slope is NaN.
FunctionId define_reader(Module& module, FunctionId function, std::span<const Sum> kept,
                         const std::vector<bool>& is_used) {
  Signature signature = module[function];
  for (const Sum& sum : kept) signature.params.push_back(sum.type());
  const FunctionId reader = module.declare(std::move(signature));
  Builder builder(module, module[reader]);
  const ValueSpan tensors = ValueSpan(builder.params()).last(kept.size());
  for (std::size_t k = 0; k < kept.size(); ++k) check_sizes(builder, tensors[k], kept[k].sizes);
  Values results = splice_with_kept_sums(builder, module[function], kept, tensors);
  for (auto flag = is_used.begin(); Value & result : results) {
    if (result.type().is_differentiable() && !*flag++)
      result = builder.emit({.op = Op::kStopGradient}, {result}, result.type());
  }
  builder.finish(results);
  return reader;
}

// The results, and then for each param its adjoint, or null if it has none.
Values emit_reverse(Builder& builder, FunctionId function, Values operands) {
  const Function& callee = builder.module()[function];
  std::vector<Type> outputs = callee.results;
  std::ranges::copy_if(callee.params, std::back_inserter(outputs), &Type::is_differentiable);
  Values all = builder.emit({.op = Op::kReverse, .callee = function}, std::move(operands), outputs);
  for (auto at = std::ssize(callee.results); const Type type : callee.params) {
    if (!type.is_differentiable()) all.insert(all.begin() + at, Value());
    ++at;
  }
  return all;
}

// Of the params that are flagged and have adjoints.
std::vector<bool> differentiable_among(const Function& function, std::vector<bool> flags) {
  for (std::size_t k = 0; k < flags.size(); ++k) flags[k] = flags[k] && function.params[k].is_differentiable();
  return flags;
}

}  // namespace

FunctionId define_forward_pass(Module& module, FunctionId function, std::span<const Sum> kept) {
  Signature signature = module[function];
  for (const Sum& sum : kept) signature.results.push_back(sum.type());
  const FunctionId pass = module.declare(std::move(signature));
  Builder builder(module, module[pass]);
  Values refs;
  for (const Sum& sum : kept) refs.push_back(zeros_for(builder, sum));
  Values results = splice_with_kept_sums(builder, module[function], kept, refs);
  for (const Value ref : refs) results.push_back(builder.freeze(ref));
  builder.finish(results);
  return pass;
}

FunctionId define_reverse_pass(Module& module, FunctionId function, std::span<const Sum> kept,
                               const std::vector<bool>& varies, const std::vector<bool>& is_used) {
  const Function& primal = module[function];
  const FunctionId reader = define_reader(module, function, kept, is_used);
  Signature signature{"[rev " + primal.name + "]", primal.location, primal.params, {}};
  std::vector<Type> seeds = primal.results;
  std::erase_if(seeds, [](Type type) { return !type.is_differentiable(); });
  for (const Type type : seeds) signature.params.push_back(type.as_dense());
  for (const Sum& sum : kept) signature.params.push_back(sum.type());

  const std::vector<bool> is_wanted = differentiable_among(primal, varies);
  signature.results = select(primal.params, is_wanted);

  const FunctionId pass = module.declare(std::move(signature));
  Builder builder(module, module[pass]);
  const ValueSpan params = builder.params();
  Values operands = to_values(params.first(primal.params.size()));
  append(operands, params.last(kept.size()));
  for (std::size_t k = 0; k < seeds.size(); ++k)
    operands.push_back(builder.convert(params[primal.params.size() + k], seeds[k]));
  const Values all = emit_reverse(builder, reader, std::move(operands));
  builder.finish(select(ValueSpan(all).subspan(primal.results.size()), is_wanted));
  return pass;
}

FunctionId define_gradient_pass(Module& module, FunctionId function, const std::vector<bool>& is_kept) {
  Signature signature = module[function];
  const std::vector<bool> is_wanted = differentiable_among(module[function], is_kept);
  for (const Type type : select(module[function].params, is_wanted)) signature.results.push_back(type);
  const FunctionId pass = module.declare(std::move(signature));
  Builder builder(module, module[pass]);
  Values operands = builder.params();
  operands.push_back(builder.number(1));
  const Values all = emit_reverse(builder, function, std::move(operands));
  Values results = {all.front()};
  append(results, select(ValueSpan(all).subspan(1), is_wanted));
  builder.finish(results);
  return pass;
}

FunctionId define_scaling_pass(Module& module, FunctionId function, const std::vector<bool>& is_kept,
                               const std::vector<bool>& varies) {
  const Function& primal = module[function];
  const std::vector<bool> is_known = differentiable_among(primal, is_kept);
  const std::vector<bool> is_wanted = differentiable_among(primal, varies);
  Signature signature{"[rev " + primal.name + "]", primal.location, primal.params, select(primal.params, is_wanted)};
  signature.params.push_back(kFloat);
  for (const Type type : select(primal.params, is_known)) signature.params.push_back(type);
  const FunctionId pass = module.declare(std::move(signature));
  Builder builder(module, module[pass]);
  const ValueSpan operands = ValueSpan(builder.params()).first(primal.params.size() + 1);
  Values adjoints;
  if (is_known == is_wanted) {
    const auto scale = [&](ValueSpan slope) { return builder.scalar(Prim::kGuardedMul, {operands.back(), slope[0]}); };
    for (const Value gradient : ValueSpan(builder.params()).subspan(operands.size()))
      adjoints.push_back(builder.convert(zip_scalars(builder, Values{gradient}, scale), gradient.type()));
  } else {
    const Values all = emit_reverse(builder, function, to_values(operands));
    append(adjoints, select(ValueSpan(all).subspan(1), is_wanted));
  }
  builder.finish(adjoints);
  return pass;
}

bool can_keep_gradient(const Module& module, FunctionId function) {
  const auto is_foreign = [](const Inst& inst) { return inst.op == Op::kExternal || inst.op == Op::kMissing; };
  const auto is_plain = [&](FunctionId id) {
    return !module[id].rules.any() && !contains(module[id].body, is_foreign);
  };
  const CallGraph graph(module, {function});
  return module[function].results == std::vector{kFloat} && std::ranges::all_of(graph.functions(), is_plain);
}

std::vector<bool> find_read(const Function& reverse_pass, std::size_t kept_count) {
  ValueSet read;
  for (const auto& [value, users] : find_users(reverse_pass)) {
    const auto reads = [](const Inst* user) {
      return user == nullptr ||
             (user->op != Op::kSize && (user->op != Op::kIndex || !user->result().type().is_tensor()));
    };
    if (std::ranges::any_of(users, reads)) read.insert(root_of(value));
  }
  std::vector<bool> is_read;
  for (const Value tensor : ValueSpan(reverse_pass.body.params).last(kept_count))
    is_read.push_back(read.contains(tensor));
  return is_read;
}

}  // namespace ksc::ad
