#include "ir/tensors.h"

#include <algorithm>

namespace ksc::ir {
namespace {

Values build_from(Builder& builder, ValueSpan sizes, Values& indices,
                  const std::function<Values(ValueSpan)>& elements) {
  if (sizes.empty()) return elements(indices);
  return builder.loop(sizes.front(), {}, [&](Value index, ValueSpan) {
    indices.push_back(index);
    Iteration iteration;
    for (const Value row : build_from(builder, sizes.subspan(1), indices, elements)) {
      iteration.add(row, {Combine::kStack, to_values(sizes.subspan(1))});
    }
    return iteration;
  });
}

}  // namespace

Value ceiling(Builder& builder, Value dividend, Value divisor) {
  return builder.div(builder.add(dividend, builder.sub(divisor, Value::integer(1))), divisor);
}

Value accumulate(Builder& builder, Value total, Value x) {
  const bool is_plain = builder.module().arithmetic.strict || (total.type() == kInt && total.is_constant());
  return builder.scalar(is_plain ? Prim::kAdd : Prim::kAccumulate, {total, x});
}

Value choose(Builder& builder, Value condition, const std::function<Value()>& then,
             const std::function<Value()>& otherwise) {
  return builder
      .branch(
          condition, [&] { return Values{then()}; }, [&] { return Values{otherwise()}; })
      .front();
}

void for_each(Builder& builder, Value count, const std::function<void(Value)>& body) {
  builder.loop(count, {}, [&](Value index, ValueSpan) {
    body(index);
    return Iteration();
  });
}

Value reduce(Builder& builder, Combine combine, Value count, const std::function<Value(Value)>& term) {
  return builder.loop(count, {},
                      [&](Value index, ValueSpan) {
                        return Iteration{{}, {term(index)}, {{combine, {}}}};
                      })
      .front();
}

Values build(Builder& builder, ValueSpan sizes, const std::function<Values(ValueSpan)>& elements) {
  Values indices;
  return build_from(builder, sizes, indices, elements);
}

Value build_one(Builder& builder, ValueSpan sizes, const std::function<Value(ValueSpan)>& element) {
  return build(builder, sizes, [&](ValueSpan indices) { return Values{element(indices)}; }).front();
}

Value index_all(Builder& builder, Value tensor, ValueSpan indices) {
  for (const Value index : indices) tensor = builder.index(tensor, index);
  return tensor;
}

void add_at(Builder& builder, Value ref, ValueSpan indices, Value addend) {
  builder.add_to(index_all(builder, ref, indices.first(indices.size() - 1)), indices.back(), addend);
}

Value exists(Builder& builder, Value row) {
  if (const Inst* segment = def_if(row, Op::kSegment)) return exists(builder, segment->operands[0]);
  const Inst* index = def_if(row, Op::kIndex);
  if (index == nullptr || index->operands[0].type().rank() == 1) return Value::boolean(true);
  return is_element(builder, index->operands[0], index->operands[1]);
}

Value is_element(Builder& builder, Value row, Value position) {
  const Value is_in_row = builder.in_range(position, builder.size(row));
  return builder.both(exists(builder, row), is_in_row);
}

Value element_or_zero(Builder& builder, Value vector, Value position) {
  const auto element = [&] { return builder.index(vector, position); };
  const auto zero = [&] { return Value::zero(vector.type().row()); };
  return choose(builder, is_element(builder, vector, position), element, zero);
}

Value zip_scalars(Builder& builder, ValueSpan values, const std::function<Value(ValueSpan)>& combine) {
  // The densest says most of the result's sizes.
  const Value model = std::ranges::min(values, {}, [](Value value) { return value.type().boxed; });
  if (!model.type().is_tensor()) return combine(values);
  return build_one(builder, builder.sizes(model), [&](ValueSpan indices) {
    Values elements;
    for (const Value value : values) elements.push_back(index_all(builder, value, indices));
    return zip_scalars(builder, elements, combine);
  });
}

Value fill_like(Builder& builder, Value model, Value scalar) {
  return zip_scalars(builder, ValueSpan(&model, 1), [&](ValueSpan) { return scalar; });
}

Value zero_like(Builder& builder, Value model) { return fill_like(builder, model, Value::zero({model.type().scalar})); }

bool is_all_zero(Value value) {
  if (const Inst* rebox = def_if(value, Op::kRebox)) return is_all_zero(rebox->operands[0]);
  if (const Value row = stacked_yield(value)) return is_all_zero(row);
  if (const Inst* literal = def_if(value, Op::kLiteral)) return std::ranges::all_of(literal->operands, is_all_zero);
  if (const Inst* choice = value.type().is_tensor() ? def_if(value, Op::kIf) : nullptr) {
    return std::ranges::all_of(
        choice->regions, [&](const Region& side) { return is_all_zero(side.yields[choice->position_of(value)]); });
  }
  return value == Value::zero(value.type());
}

void check_same_shape(Builder& builder, Type declared, Value a, Value b, Failure failure) {
  if (!declared.is_tensor() || a == b) return;
  Values sizes;
  for (int axis = 0; axis < declared.rank(); ++axis) {
    check_same_size(builder, builder.size(a, axis), builder.size(b, axis), failure);
    sizes.push_back(builder.size(a, axis));
  }
  if (declared.is_dense()) return;
  build(builder, sizes, [&](ValueSpan indices) {
    check_same_shape(builder, declared.element(), index_all(builder, a, indices), index_all(builder, b, indices),
                     is_binding(failure) ? failure : Failure::kRowMismatch);
    return Values();
  });
}

void check_same_size(Builder& builder, Value a, Value b, Failure failure) {
  builder.check(builder.eq(a, b), failure, {a, b});
}

void clear(Builder& builder, Value ref) {
  for_each(builder, builder.size(ref), [&](Value index) {
    ref.type().axes > 1 ? clear(builder, builder.index(ref, index))
                        : builder.store(ref, index, Value::zero({ref.type().scalar}));
  });
}

void store_row(Builder& builder, Value ref, Value position, Value row) {
  if (ref.type().scalar == Scalar::kUnit && ref.type().axes == 1) return;
  if (ref.type().rank() > 1) return fill(builder, builder.index(ref, position), row);
  builder.store(ref, position, row);
}

void fill(Builder& builder, Value ref, Value tensor) {
  if (const Inst* freeze = def_if(tensor, Op::kFreeze); freeze != nullptr && freeze->operands[0] == ref) return;
  for_each(builder, builder.size(ref),
           [&](Value index) { store_row(builder, ref, index, builder.index(tensor, index)); });
}

void add_into(Builder& builder, Value ref, Value tensor) {
  if (ref.is_constant() || is_all_zero(tensor)) return;
  for_each(builder, builder.size(tensor),
           [&](Value index) { add_into(builder, ref, index, builder.index(tensor, index)); });
}

void add_into(Builder& builder, Value ref, Value position, Value row) {
  if (row.type().is_tensor()) {
    add_into(builder, builder.index(ref, position), row);
  } else {
    builder.add_to(ref, position, row);
  }
}

}  // namespace ksc::ir
