#include "lower/rearrangements.h"

#include "ir/leaves.h"
#include "ir/tensors.h"
#include "lower/loops.h"
#include "lower/structural.h"

namespace ksc::lower {
namespace {

// The number of elements, or -1 if that would wrap.
Value element_count(Builder& builder, ValueSpan sizes) {
  if (sizes.size() == 1) return sizes.front();
  constexpr double kSafeCount = 0x1p61;
  Value count = Value::integer(1);
  Value estimate = builder.number(1);
  for (const Value size : sizes) {
    count = builder.mul(count, size);
    estimate = builder.mul(estimate, builder.scalar(ir::Prim::kToFloat, {size}));
  }
  return builder.select(builder.lt(builder.number(kSafeCount), estimate), Value::integer(-1), count);
}

Value add_each(Builder& builder, Value tensor, const Values& positions, Value addend) {
  if (!addend.type().is_tensor()) return builder.set(tensor, positions, addend, ir::kAdds);
  const auto step = [&](Value index, ValueSpan state) {
    Values inner = positions;
    inner.push_back(index);
    return ir::Iteration{.next = {add_each(builder, state[0], inner, builder.index(addend, index))}};
  };
  return builder.loop(builder.size(addend), Values{tensor}, step).front();
}

}  // namespace

Term delta(Builder& builder, ValueSpan at, ValueSpan wanted, const Term& value) {
  const auto zeros = [&] {
    Values leaves;
    for (const Value leaf : value.leaves) leaves.push_back(ir::zero_like(builder, leaf));
    return leaves;
  };
  return {value.type, builder.branch(
                          equal(builder, Term::index(at), Term::index(wanted)), [&] { return value.leaves; }, zeros)};
}

Values delta_vec(Builder& builder, ValueSpan sizes, ValueSpan at, const Term& value) {
  return build(builder, sizes, [&](ValueSpan indices) { return delta(builder, indices, at, value); });
}

Values diag(Builder& builder, const Terms& arguments) {
  check_sizes(builder, arguments[0].leaves);
  return ir::build(builder, arguments[0].leaves, [&](ValueSpan row) {
    const Term value = arguments[2](Term::index(row));
    check_sizes(builder, arguments[1].leaves);
    return delta_vec(builder, arguments[1].leaves, row, value);
  });
}

Values vec_init(Builder& builder, const Terms& elements) {
  Values leaves;
  for (const ir::Type type : ir::leaf_types(elements.front().type)) {
    Values rows;
    for (const Term& element : elements) rows.push_back(element.leaves[leaves.size()]);
    leaves.push_back(builder.literal(type, std::move(rows)));
  }
  return leaves;
}

Values gather(Builder& builder, const Term& tensor, Value indices) {
  const Values sizes = sizes_of(builder, tensor);
  return builder.loop(builder.size(indices), {}, [&](Value k, ValueSpan) {
    const Value picked = builder.index(indices, k);
    check_indices(builder, {&picked, 1}, sizes);
    ir::Iteration iteration;
    for (const Value leaf : tensor.leaves)
      iteration.add(builder.index(leaf, picked), {ir::Combine::kStack, {sizes.begin() + 1, sizes.end()}});
    return iteration;
  });
}

Values slice(Builder& builder, const Terms& arguments) {
  const Values& starts = arguments[0].leaves;
  const Values& counts = arguments[1].leaves;
  const Values sizes = sizes_of(builder, arguments[2]);
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const Values details = {counts[axis], starts[axis], sizes[axis]};
    const Value places = builder.add(sizes[axis], Value::integer(1));
    builder.check(builder.in_range(starts[axis], places), ir::Failure::kSlice, details);
    builder.check(builder.in_range(counts[axis], builder.sub(places, starts[axis])), ir::Failure::kSlice, details);
  }
  return build(builder, counts, [&](ValueSpan indices) {
    Values shifted;
    for (const Value index : indices) shifted.push_back(builder.add(index, starts[shifted.size()]));
    return element_of(builder, arguments[2], shifted);
  });
}

Values reshape(Builder& builder, ValueSpan sizes, const Term& tensor) {
  const Values old_sizes = sizes_of(builder, tensor);
  const Value count = element_count(builder, sizes);
  check_sizes(builder, {&count, 1});
  ir::check_same_size(builder, count, element_count(builder, old_sizes));
  return build(builder, sizes, [&](ValueSpan indices) {
    Value flat = indices.front();
    for (std::size_t axis = 1; axis < sizes.size(); ++axis)
      flat = builder.add(builder.mul(flat, sizes[axis]), indices[axis]);
    Values old_indices(old_sizes.size());
    for (std::size_t axis = old_sizes.size() - 1; axis > 0; --axis) {
      old_indices[axis] = builder.scalar(ir::Prim::kMod, {flat, old_sizes[axis]});
      flat = builder.div(flat, old_sizes[axis]);
    }
    old_indices.front() = flat;
    return element_of(builder, tensor, old_indices);
  });
}

Values set(Builder& builder, const Terms& arguments, bool adds) {
  const Values& positions = arguments[0].leaves;
  check_indices(builder, positions, sizes_of(builder, arguments[2]));
  const std::vector<ir::Type> element_types = ir::leaf_types(arguments[1].type);
  const std::vector<ir::Type> tensor_types = ir::leaf_types(arguments[2].type);
  Values leaves = arguments[2].leaves;
  for (std::size_t k = 0; k < leaves.size(); ++k) {
    const Value element = arguments[1].leaves[k];
    if (!element.type().is_tensor()) {
      leaves[k] = builder.set(leaves[k], positions, element, adds ? ir::kAdds : 0U);
    } else if (!adds) {
      leaves[k] = builder.set(builder.convert(leaves[k], tensor_types[k]), positions, element);
    } else {
      ir::check_same_shape(builder, element_types[k], ir::index_all(builder, leaves[k], positions), element,
                           ir::Failure::kMismatch);
      if (element.type().scalar == ir::Scalar::kUnit) continue;
      leaves[k] = add_each(builder, leaves[k], positions, element);
    }
  }
  return leaves;
}

}  // namespace ksc::lower
