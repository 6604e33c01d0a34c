#include "lower/loops.h"

#include "ir/leaves.h"
#include "ir/tensors.h"

namespace ksc::lower {
namespace {

using ir::Combine;
using ir::Failure;

// The first row, which gives a sum its shape, or an empty one.
Value first_row(Builder& builder, Value rows) {
  const auto first = [&] { return builder.index(rows, Value::integer(0)); };
  const auto none = [&] { return Value::zero(rows.type().row()); };
  return ir::choose(builder, builder.is_positive(builder.size(rows)), first, none);
}

// Where the rows' sizes are known beforehand, fusion later adds each row as it is made, and none is kept.
Value sum_rows(Builder& builder, Value rows, ir::Type declared) {
  if (declared.scalar == ir::Scalar::kUnit) return first_row(builder, rows);
  const Value total = builder.zeros_like(first_row(builder, rows));
  ir::for_each(builder, builder.size(rows), [&](Value index) {
    const Value row = builder.index(rows, index);
    ir::check_same_shape(builder, declared, builder.index(rows, Value::integer(0)), row, Failure::kMismatch);
    ir::add_into(builder, total, row);
  });
  return builder.freeze(total);
}

Term sum_from(Builder& builder, ValueSpan sizes, Values& indices, const MakeElement& element) {
  if (sizes.empty()) return element(indices);
  Term total;
  const Values results = builder.loop(sizes.front(), {}, [&](Value index, ValueSpan) {
    indices.push_back(index);
    total = sum_from(builder, sizes.subspan(1), indices, element);
    ir::Iteration iteration;
    for (const Value leaf : total.leaves) {
      if (leaf.type() != ir::kUnit)
        iteration.add(leaf, {leaf.type().is_tensor() ? Combine::kStack : Combine::kSum, {}});
    }
    return iteration;
  });
  const std::vector<ir::Type> declared = ir::leaf_types(total.type);
  auto result = results.begin();
  for (std::size_t k = 0; k < declared.size(); ++k) {
    total.leaves[k] = declared[k] == ir::kUnit  ? Value::zero(ir::kUnit)
                      : declared[k].is_tensor() ? sum_rows(builder, *result++, declared[k])
                                                : *result++;
  }
  return total;
}

// Tensors of zeros that values are added into, one for each leaf.
class Scatter {
 public:
  // The `model` gives the shape, and `types` the scalars.
  Scatter(Builder& builder, Term model, std::span<const ir::Type> types) : builder_(builder), model_(std::move(model)) {
    for (const Value leaf : model_.leaves) {
      const ir::Scalar scalar = types[refs_.size()].scalar;
      refs_.push_back(scalar == ir::Scalar::kUnit
                          ? Value()
                          : builder.zeros_like(ir::fill_like(builder, leaf, Value::zero({scalar}))));
    }
  }

  void add(ValueSpan indices, const Term& value) {
    check_indices(builder_, indices, sizes_of(builder_, model_));
    const Term slot = element_of(builder_, model_, indices);
    const std::vector<ir::Type> declared = ir::leaf_types(value.type);
    for (std::size_t k = 0; k < refs_.size(); ++k) {
      ir::check_same_shape(builder_, declared[k], slot.leaves[k], value.leaves[k], Failure::kMismatch);
      if (!refs_[k]) continue;
      ir::add_into(builder_, ir::index_all(builder_, refs_[k], indices.first(indices.size() - 1)), indices.back(),
                   value.leaves[k]);
    }
  }

  Values finish() {
    Values leaves = model_.leaves;
    for (std::size_t k = 0; k < refs_.size(); ++k) {
      if (refs_[k]) leaves[k] = builder_.freeze(refs_[k]);
    }
    return leaves;
  }

 private:
  Builder& builder_;
  Term model_;
  Values refs_;
};

}  // namespace

Values build(Builder& builder, ValueSpan sizes, const MakeElement& element) {
  return ir::build(builder, sizes, [&](ValueSpan indices) { return element(indices).leaves; });
}

Values sum(Builder& builder, ValueSpan sizes, const MakeElement& element) {
  Values indices;
  return sum_from(builder, sizes, indices, element).leaves;
}

Values map(Builder& builder, const Term& function, const Terms& tensors) {
  const Values sizes = sizes_of(builder, tensors.front());
  const Values others = sizes_of(builder, tensors.back());
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) ir::check_same_size(builder, sizes[axis], others[axis]);
  return build(builder, sizes_of(builder, tensors.front()), [&](ValueSpan indices) {
    Terms elements;
    for (const Term& tensor : tensors) elements.push_back(element_of(builder, tensor, indices));
    return function(elements.size() == 1 ? elements.front() : Term::tuple(elements));
  });
}

Values fold(Builder& builder, const Terms& arguments, bool keeps_every_step) {
  const Term& start = arguments[1];
  const Term& vector = arguments[2];
  const Value count = sizes_of(builder, vector).front();
  const Values results = builder.loop(count, declared_leaves(builder, start), [&](Value index, ValueSpan carried) {
    const Term state{start.type, ir::to_values(carried)};
    ir::Iteration iteration{arguments[0](Term::tuple({state, element_of(builder, vector, {&index, 1})})).leaves};
    for (const Value leaf : iteration.next) {
      if (keeps_every_step) iteration.add(leaf, {});
    }
    return iteration;
  });
  return ir::to_values(ValueSpan(results).last(start.leaves.size()));
}

Values iterate(Builder& builder, const Terms& arguments) {
  const Term& start = arguments[2];
  const Value count = builder.max(arguments[0].scalar(), Value::integer(0));
  check_sizes(builder, {&count, 1});
  return builder.loop(count, declared_leaves(builder, start), [&](Value index, ValueSpan carried) {
    return ir::Iteration{
        arguments[1](Term::tuple({{start.type, ir::to_values(carried)}, Term::index({&index, 1})})).leaves};
  });
}

// A conditional loop tests at its end, so the first test stands before it.
Values repeat_while(Builder& builder, const Terms& arguments) {
  const Term& start = arguments[2];
  const auto step = [&](Value, ValueSpan carried) {
    const Term next = arguments[1]({start.type, ir::to_values(carried)});
    return ir::Iteration{.next = next.leaves, .proceed = arguments[0](next).scalar()};
  };
  const auto run = [&] { return builder.loop(Value::integer(INT64_MAX), declared_leaves(builder, start), step); };
  return builder.branch(arguments[0](start).scalar(), run, [&] { return start.leaves; });
}

Value extreme(Builder& builder, Value vector, Combine combine, bool wants_index) {
  const Value count = builder.size(vector);
  builder.check(builder.is_positive(count), Failure::kEmpty);
  const Value best = ir::reduce(builder, combine, count, [&](Value index) { return builder.index(vector, index); });
  const Value last = builder.sub(count, Value::integer(1));
  const Value first = ir::reduce(builder, Combine::kMin, count, [&](Value index) {
    const Value element = builder.index(vector, index);
    return builder.select(builder.either(builder.eq(element, best), builder.ne(element, element)), index, last);
  });
  // The value alone takes one pass. Only its derivative needs to know where it stands.
  return wants_index ? first : builder.scalar(ir::Prim::kSurrogate, {best, builder.index(vector, first)});
}

Values build_from_sparse(Builder& builder, const Terms& shapes, const Term& count, const Term::Lambda& updates,
                         types::Type result) {
  const std::vector<ir::Type> types = ir::leaf_types(result);
  std::vector<Scatter> tensors;
  std::size_t first_leaf = 0;
  for (const Term& shape : shapes) {
    tensors.emplace_back(builder, shape, std::span(types).subspan(first_leaf));
    first_leaf += shape.leaves.size();
  }
  check_sizes(builder, count.leaves);
  ir::build(builder, count.leaves, [&](ValueSpan indices) {
    const Terms pairs = updates(Term::index(indices)).parts();
    for (std::size_t k = 0; k < tensors.size(); ++k) {
      const Terms pair = pairs[k].parts();
      tensors[k].add(pair[0].leaves, pair[1]);
    }
    return Values();
  });
  Values leaves;
  for (Scatter& tensor : tensors) ir::append(leaves, tensor.finish());
  return shapes.empty() ? Term::tuple({}).leaves : leaves;
}

Values scatter_add(Builder& builder, const Terms& arguments) {
  const Value indices = arguments[1].scalar();
  const Term& values = arguments[2];
  check_sizes(builder, arguments[0].leaves);
  ir::check_same_size(builder, builder.size(indices), sizes_of(builder, values).front());
  Term element{values.type.element()};
  for (const Value leaf : values.leaves) {
    element.leaves.push_back(leaf.type().axes > 1 ? first_row(builder, leaf) : Value::zero(leaf.type().row()));
  }
  Scatter bins(builder, {values.type, build(builder, arguments[0].leaves, [&](ValueSpan) { return element; })},
               ir::leaf_types(values.type));
  ir::for_each(builder, builder.size(indices), [&](Value k) {
    const Value bin = builder.index(indices, k);
    bins.add({&bin, 1}, element_of(builder, values, {&k, 1}));
  });
  return bins.finish();
}

}  // namespace ksc::lower
