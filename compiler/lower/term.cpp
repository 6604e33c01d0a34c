#include "lower/term.h"

#include <algorithm>

#include "ir/leaves.h"
#include "ir/tensors.h"

namespace ksc::lower {
namespace {

std::size_t lambda_count(types::Type type) {
  if (!type.is(types::Type::Kind::kTuple)) return type.is(types::Type::Kind::kLam) ? 1 : 0;
  std::size_t count = 0;
  for (const types::Type part : type.parts()) count += lambda_count(part);
  return count;
}

}  // namespace

Term Term::tuple(const std::vector<Term>& parts) {
  Term whole;
  std::vector<types::Type> types;
  for (const Term& part : parts) {
    types.push_back(part.type);
    ir::append(whole.leaves, part.leaves);
    whole.lambdas.insert(whole.lambdas.end(), part.lambdas.begin(), part.lambdas.end());
  }
  if (parts.empty()) whole.leaves = {Value::zero(ir::kUnit)};
  whole.type = types::Type::tuple(std::move(types));
  return whole;
}

Term Term::index(ValueSpan indices) {
  return {types::Type::index(static_cast<int>(indices.size())), ir::to_values(indices)};
}

std::vector<Term> Term::parts() const {
  std::vector<Term> all;
  auto leaf = leaves.begin();
  auto lambda = lambdas.begin();
  for (const types::Type part : type.parts()) {
    const auto leaves_end = leaf + static_cast<std::ptrdiff_t>(ir::leaf_count(part));
    const auto lambdas_end = lambda + static_cast<std::ptrdiff_t>(lambdas.empty() ? 0 : lambda_count(part));
    all.push_back({part, {leaf, leaves_end}, {lambda, lambdas_end}});
    leaf = leaves_end;
    lambda = lambdas_end;
  }
  return all;
}

Values sizes_of(Builder& builder, const Term& tensor) {
  // A C++ caller does not pass the leaves of a tangent that carry nothing.
  const auto full =
      std::ranges::find_if(tensor.leaves, [](Value leaf) { return leaf.type().scalar != ir::Scalar::kUnit; });
  const Value leaf = full == tensor.leaves.end() ? tensor.leaves.front() : *full;
  Values sizes;
  for (int axis = 0; axis < tensor.type.rank(); ++axis) sizes.push_back(builder.size(leaf, axis));
  // Once the entry has checked its arguments, this cannot fail. It shows that a row of one leaf exists in all, so that
  // finding it can move out of loops.
  for (const Value other : tensor.leaves) {
    if (!other.type().is_dense() && other.type().scalar != ir::Scalar::kUnit)
      ir::check_same_size(builder, sizes.front(), builder.size(other));
  }
  return sizes;
}

Term element_of(Builder& builder, const Term& tensor, ValueSpan indices) {
  Term element{tensor.type.element()};
  for (const Value leaf : tensor.leaves) element.leaves.push_back(ir::index_all(builder, leaf, indices));
  return element;
}

Values declared_leaves(Builder& builder, const Term& term) {
  Values leaves;
  for (const ir::Type type : ir::leaf_types(term.type))
    leaves.push_back(builder.convert(term.leaves[leaves.size()], type));
  return leaves;
}

Values float_leaves(ValueSpan leaves) {
  Values floats = ir::to_values(leaves);
  std::erase_if(floats, [](Value leaf) { return !leaf.type().is_differentiable(); });
  return floats;
}

Term tangent_of(Builder& builder, const Term& value, ValueSpan floats) {
  Term tangent{value.type.tangent()};
  auto next = floats.begin();
  for (const Value leaf : value.leaves) {
    tangent.leaves.push_back(leaf.type().is_differentiable() ? *next++
                                                             : ir::fill_like(builder, leaf, Value::zero(ir::kUnit)));
  }
  return tangent;
}

void check_sizes(Builder& builder, ValueSpan sizes) {
  for (const Value size : sizes)
    builder.check(builder.in_range(size, Value::integer(ir::kSizeLimit)), ir::Failure::kSize, {size});
}

void check_indices(Builder& builder, ValueSpan indices, ValueSpan sizes) {
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    builder.check(builder.in_range(indices[axis], sizes[axis]), ir::Failure::kIndex, {indices[axis], sizes[axis]});
  }
}

Value to_integer(Builder& builder, Value number) {
  constexpr double kLimit = 0x1p63;
  const Value above_least = builder.le(builder.number(-kLimit), number);
  builder.check(builder.both(above_least, builder.lt(number, builder.number(kLimit))), ir::Failure::kToInt, {number});
  return builder.scalar(ir::Prim::kToInt, {number});
}

}  // namespace ksc::lower
