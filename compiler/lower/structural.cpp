#include "lower/structural.h"

#include "ir/leaves.h"
#include "ir/tensors.h"
#include "lower/loops.h"

namespace ksc::lower {
namespace {

using ir::Prim;
using ir::Scalar;
using Kind = types::Type::Kind;

Term contents(const Term& record) { return {record.type.element(), record.leaves}; }

bool is_number(Value leaf) { return leaf.type().scalar == Scalar::kFloat || leaf.type().scalar == Scalar::kInt; }

Value as_float(Builder& builder, Value number) {
  return number.type() == ir::kInt ? builder.scalar(Prim::kToFloat, {number}) : number;
}

Term map_numbers(Builder& builder, Term value, const std::function<Value(Value)>& change) {
  for (Value& leaf : value.leaves) {
    if (is_number(leaf))
      leaf = ir::zip_scalars(builder, {&leaf, 1}, [&](ValueSpan scalars) { return change(scalars[0]); });
  }
  return value;
}

void check_same_shapes(Builder& builder, const Term& a, const Term& b) {
  const std::vector<ir::Type> declared = ir::leaf_types(a.type);
  for (std::size_t k = 0; k < declared.size(); ++k) {
    if (is_number(b.leaves[k]))
      ir::check_same_shape(builder, declared[k], a.leaves[k], b.leaves[k], ir::Failure::kMismatch);
  }
}

Term zip_floats(Builder& builder, Prim prim, Term a, const Term& b) {
  check_same_shapes(builder, a, b);
  for (std::size_t k = 0; k < a.leaves.size(); ++k) {
    if (!a.leaves[k].type().is_differentiable()) continue;
    a.leaves[k] = ir::zip_scalars(builder, Values{a.leaves[k], b.leaves[k]},
                                  [&](ValueSpan pair) { return builder.scalar(prim, ir::to_values(pair)); });
  }
  return a;
}

Value dot_leaves(Builder& builder, Value a, Value b) {
  if (!a.type().is_tensor()) return builder.mul(as_float(builder, a), as_float(builder, b));
  return ir::reduce(builder, ir::Combine::kSum, builder.size(a), [&](Value index) {
    const Value row = builder.index(a, index);
    return dot_leaves(builder, row, builder.index(b, index));
  });
}

// The two may differ in size.
Value cover_leaf(Builder& builder, Value value, Value other) {
  if (!value.type().is_tensor()) return builder.scalar(Prim::kCover, {value, other});
  return ir::build_one(builder, builder.sizes(value), [&](ValueSpan indices) {
    Value is_in_both = Value::boolean(true);
    for (int axis = 0; const Value index : indices)
      is_in_both = builder.both(is_in_both, builder.in_range(index, builder.size(other, axis++)));
    const Value element = builder.convert(ir::index_all(builder, value, indices), value.type().element());
    const auto both = [&] {
      return cover_leaf(builder, element, builder.convert(ir::index_all(builder, other, indices), element.type()));
    };
    return ir::choose(builder, is_in_both, both, [&] { return element; });
  });
}

Value equal_tensors(Builder& builder, const Term& a, const Term& b) {
  const Values sizes = sizes_of(builder, a);
  const auto compare_elements = [&] {
    const Values differences = sum(builder, sizes, [&](ValueSpan indices) {
      const Term element = element_of(builder, a, indices);
      const Value same = equal(builder, element, element_of(builder, b, indices));
      return Term{types::Type::integer(), {builder.select(same, Value::integer(0), Value::integer(1))}};
    });
    return builder.eq(differences.front(), Value::integer(0));
  };
  const Value same_sizes = equal(builder, Term::index(sizes), Term::index(sizes_of(builder, b)));
  return ir::choose(builder, same_sizes, compare_elements, [] { return Value::boolean(false); });
}

void print_rows(Builder& builder, const Term& tensor, ValueSpan sizes, Values indices) {
  if (sizes.empty()) return print(builder, element_of(builder, tensor, indices));
  print(builder, "[");
  ir::for_each(builder, sizes.front(), [&](Value index) {
    builder.when(builder.is_positive(index), [&] { print(builder, ", "); });
    indices.push_back(index);
    print_rows(builder, tensor, sizes.subspan(1), indices);
  });
  print(builder, "]");
}

}  // namespace

Term shape(Builder& builder, const Term& value) {
  if (value.type.is(Kind::kOpaque)) return shape(builder, contents(value));
  if (!value.type.holds(Kind::kTensor)) return Term::tuple({});
  if (value.type.is(Kind::kTuple)) {
    Terms parts = value.parts();
    for (Term& part : parts) part = shape(builder, part);
    return Term::tuple(parts);
  }
  const Values sizes = sizes_of(builder, value);
  if (!value.type.element().holds(Kind::kTensor)) return Term::index(sizes);
  return {value.type.shape(), build(builder, sizes, [&](ValueSpan indices) {
            return shape(builder, element_of(builder, value, indices));
          })};
}

Value equal(Builder& builder, const Term& a, const Term& b) {
  if (a.type.is(Kind::kOpaque)) return equal(builder, contents(a), contents(b));
  if (a.type.is(Kind::kTensor)) return equal_tensors(builder, a, b);
  if (!a.type.is(Kind::kTuple)) return builder.eq(a.scalar(), b.scalar());
  const Terms firsts = a.parts();
  const Terms seconds = b.parts();
  Value same = Value::boolean(true);
  for (std::size_t k = 0; k < firsts.size(); ++k) same = builder.both(same, equal(builder, firsts[k], seconds[k]));
  return same;
}

Term add_tangent(Builder& builder, const Term& value, const Term& tangent) {
  return zip_floats(builder, Prim::kAdd, value, tangent);
}

Term scale(Builder& builder, Value factor, const Term& value) {
  return map_numbers(builder, value, [&](Value number) {
    const Value product = builder.mul(factor, as_float(builder, number));
    return number.type() == ir::kInt ? to_integer(builder, product) : product;
  });
}

Term negate(Builder& builder, const Term& value) {
  return map_numbers(builder, value, [&](Value number) { return builder.scalar(Prim::kNeg, {number}); });
}

Value dot(Builder& builder, const Term& a, const Term& b) {
  check_same_shapes(builder, a, b);
  Value total;
  for (std::size_t k = 0; k < a.leaves.size(); ++k) {
    if (!is_number(a.leaves[k]) || !is_number(b.leaves[k])) continue;
    const Value part = dot_leaves(builder, a.leaves[k], b.leaves[k]);
    total = total ? builder.add(total, part) : part;
  }
  return total ? total : builder.number(0);
}

Term zero_tangent(Builder& builder, const Term& value) {
  Values zeros = float_leaves(value.leaves);
  for (Value& leaf : zeros) leaf = ir::zero_like(builder, leaf);
  return tangent_of(builder, value, zeros);
}

Term cover(Builder& builder, const Term& value, const Term& other) {
  Term covered{value.type, declared_leaves(builder, value)};
  const Values others = declared_leaves(builder, other);
  for (std::size_t k = 0; k < others.size(); ++k) {
    if (others[k].type().is_differentiable()) covered.leaves[k] = cover_leaf(builder, covered.leaves[k], others[k]);
  }
  return covered;
}

Value check_derivative(Builder& builder, const Terms& arguments) {
  const Term& point = arguments[2];
  const Term& step = arguments[3];
  const Term& seed = arguments[4];
  const Term before = arguments[0](point);
  const Term after = arguments[0](add_tangent(builder, point, step));
  const Term adjoint = arguments[1](Term::tuple({point, seed}));
  const Value measured = dot(builder, zip_floats(builder, Prim::kSub, after, before), seed);
  const Value predicted = dot(builder, adjoint, step);
  const auto magnitude = [&](Value value) { return builder.scalar(Prim::kAbs, {value}); };
  const Value gap = magnitude(builder.sub(measured, predicted));
  const Value measured_size = magnitude(measured);
  return builder.div(gap, builder.add(measured_size, magnitude(predicted)));
}

void print(Builder& builder, const std::string& text) {
  print(builder, Term{types::Type::string(), {Value::string(text)}});
}

void print(Builder& builder, const Term& value) {
  if (value.type.is(Kind::kOpaque)) return print(builder, contents(value));
  if (value.type.is(Kind::kTensor)) return print_rows(builder, value, sizes_of(builder, value), {});
  if (!value.type.is(Kind::kTuple)) {
    builder.emit({.op = ir::Op::kPrint}, value.leaves, std::span<ir::Type>());
    return;
  }
  bool is_first = true;
  for (const Term& part : value.parts()) {
    if (!std::exchange(is_first, false)) print(builder, ",");
    print(builder, part);
  }
}

}  // namespace ksc::lower
